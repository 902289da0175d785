-- name: routine()
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing and locks nothing. Airflow 3.4.
{{guards.require_text(argument="dag_id")}}
{{guards.require_boolean(argument="catchup")}}
{{rules/queue.require_schema()}}

SELECT MAX(latest.timestamp) AS run_after, MAX(latest.id) AS event_id
FROM (
  {{rules/queue.latest(dag_id=":dag_id", catchup=":catchup", last_queued_id=rules/queue.whole_queue())}}
) AS latest;
