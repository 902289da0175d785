-- What `rule` would do for a run, with no routine installed and nothing locked.
{{let lower_bound="(SELECT lower_bound FROM bounds)" upper_bound="(SELECT upper_bound FROM bounds)"}}
{{let last_queued_id="{{> fragments/highest_id}}"}}
WITH bounds AS (
  {{> fragments/bounds}}
),
selected AS (
  {{> rules/{{rule}}/events}}
),
printed_bounds AS (
  SELECT
    {{> fragments/iso_text time="NULLIF(lower_bound, {{> fragments/beginning_of_time}})"}} AS later_than,
    {{> fragments/iso_text time="NULLIF(upper_bound, {{> fragments/end_of_time}})"}} AS no_later_than
  FROM bounds
)
