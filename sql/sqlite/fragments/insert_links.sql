-- Writes the rule's events and returns the result. With no variables, the bounds are a CTE.
-- Airflow reads links back in key order, so nothing is sorted.
INSERT INTO dagrun_asset_event (dag_run_id, event_id)
WITH bounds AS MATERIALIZED (
  {{> fragments/bounds}}
)
SELECT :dag_run_id, selected.id
FROM (
  {{> rules/{{rule}}/events lower_bound="(SELECT lower_bound FROM bounds)" upper_bound="(SELECT upper_bound FROM bounds)"}}
) AS selected;

SELECT changes() AS linked, changes() AS consumed;
