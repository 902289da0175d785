-- name: routine()
-- Puts an event that the Dag has not consumed back in Airflow's queue, if a run can still get it.
-- :unconsumed and :lookback_seconds say how the schedulers link; from 3.4 they play no part.
{{guards.require_text(argument="dag_id")}}
{{guards.require_id(argument="event_id")}}
{{guards.require_boolean(argument="unconsumed")}}
{{guards.require_count(argument="lookback_seconds")}}
{{guards.require_schema(table="asset_dag_run_queue", column="asset_id", present="TRUE", message="requeue needs Airflow 3")}}

SELECT 'AL001' AS error_code, 'AL001: no such Dag, or no such asset event' AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id) OR NOT EXISTS (SELECT 1 FROM asset_event WHERE id = :event_id);

-- A step cannot branch. This one prepares on every release, and the last is reached only on 3.4.
INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
{{with_on_record()}}
{{rules/requeue.asset_row(
  dag_id=":dag_id", event_id=":event_id", on_record="(SELECT word FROM on_record)",
  unconsumed=":unconsumed", lookback_seconds=":lookback_seconds")}}
  AND NOT {{queue_names_events()}}
ON CONFLICT DO UPDATE SET created_at = excluded.created_at;

SELECT changes() AS queued, NOT {{queue_names_events()}} AS done;

INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
{{with_on_record()}}
{{rules/requeue.event_row(dag_id=":dag_id", event_id=":event_id", on_record="(SELECT word FROM on_record)")}};

SELECT changes() AS queued;

-- name: with_on_record()
WITH on_record (word) AS MATERIALIZED (
  {{rules/requeue.on_record(dag_id=":dag_id", event_id=":event_id")}}
)

-- name: queue_names_events()
{{guards.has_column(table="asset_dag_run_queue", column="asset_event_id")}}
