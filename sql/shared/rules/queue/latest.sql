-- The latest candidate, whoever holds its queue row.
{{let upper_bound="{{> fragments/end_of_time}}" last_queued_id="{{> fragments/highest_id}}"}}
SELECT candidate.id, candidate.timestamp
FROM (
  {{> rules/queue/events}}
) AS candidate
ORDER BY candidate.timestamp DESC, candidate.id DESC
LIMIT 1
