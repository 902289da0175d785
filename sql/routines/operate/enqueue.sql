-- name: enqueue()
-- Writes queue rows for the events in the JSON array event_ids: one for each asset, or from 3.4 one for each event.
INLINE PROCEDURE (dag_id dag, event_ids text, queue_names_events boolean)
BEGIN
  IF NOT p_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT DISTINCT e.asset_id, p_dag_id, {{times.clock()}}
    FROM {{scans.events_of(ids=spelling.numbers(array="p_event_ids"))}}
    {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
  END IF;
  {{steps.stop_unless(condition="p_queue_names_events")}}
  IF p_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, p_dag_id, {{times.clock()}}, e.id
    FROM {{scans.events_of(ids=spelling.numbers(array="p_event_ids"))}}
    {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
  END IF;
END
