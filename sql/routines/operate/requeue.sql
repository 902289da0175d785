-- name: asset_link_requeue()
-- The same as asset_link_requeue_events, for one event. lookback_seconds has no effect.
PROCEDURE (dag_id dag, event_id id, unconsumed boolean, lookback_seconds count) RETURNS (queued integer)
DECLARE
  v_event_ids, v_queued_ids text;
  v_queued integer;
BEGIN
  {{guards.require_schema(table="asset_dag_run_queue", column="asset_id", present="TRUE", message="requeue needs Airflow 3")}}
  {{guards.require_fresh_snapshots(rule="requeue")}}
  {{guards.lock_dag(dag_id="p_dag_id", mode="SHARE")}}
  {{guards.require_row(table="asset_event", id="p_event_id", what="asset event", locking="")}}
  SELECT CONCAT('[', p_event_id, ']') INTO v_event_ids;
  CALL requeue_listed(p_dag_id, v_event_ids, p_unconsumed, v_queued, v_queued_ids);
  RETURN SELECT v_queued AS queued;
END
