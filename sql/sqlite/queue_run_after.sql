-- name: routine()
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing and locks nothing. Airflow 3.4.
SELECT 'AL002' AS error_code, 'AL002: dag_id must be text' AS error_message
WHERE :dag_id IS NULL;
{{guards.require_boolean(argument="catchup")}}
{{rules/queue.require_schema()}}

SELECT MAX(latest.timestamp) AS run_after, MAX(latest.id) AS event_id
FROM (
  {{rules/queue.latest(dag_id=":dag_id", catchup=":catchup")}}
) AS latest;
