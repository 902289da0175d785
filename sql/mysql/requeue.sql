-- name: routine()
-- Puts an event that the Dag has not consumed back in Airflow's queue, if a run can still get it.
-- p_unconsumed and p_lookback_seconds say how the schedulers link; from 3.4 they play no part.
CREATE PROCEDURE IF NOT EXISTS asset_link_requeue(
  p_dag_id TEXT CHARACTER SET utf8mb4, p_event_id BIGINT, p_unconsumed BOOLEAN, p_lookback_seconds BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_found, v_queue_names_events BOOLEAN DEFAULT FALSE;
  DECLARE v_on_record VARCHAR(16) CHARACTER SET utf8mb4;

  {{guards.require_text(argument="dag_id")}}
  {{guards.require_id(argument="event_id")}}
  {{guards.require_boolean(argument="unconsumed")}}
  {{guards.require_count(argument="lookback_seconds")}}
  {{guards.require_schema(table="asset_dag_run_queue", column="asset_id", present="TRUE", message="requeue needs Airflow 3")}}
  {{guards.require_transaction()}}

  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
  SELECT COUNT(*) INTO v_found
  FROM dag
  WHERE dag_id = {{dag_id()}} AND EXISTS (SELECT 1 FROM asset_event WHERE id = p_event_id)
  FOR SHARE;
  IF NOT v_found THEN
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = 'AL001: no such Dag, or no such asset event';
  END IF;

  {{record.read(query=rules/requeue.on_record(dag_id=dag_id(), event_id="p_event_id"), into="v_on_record")}}

  {{guards.find_column(table="asset_dag_run_queue", column="asset_event_id", into="v_queue_names_events")}}
  IF v_queue_names_events THEN
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    {{rules/requeue.event_row(dag_id=dag_id(), event_id="p_event_id", on_record="v_on_record")}}
    ON DUPLICATE KEY UPDATE asset_event_id = p_event_id;
  ELSE
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    {{rules/requeue.asset_row(
      dag_id=dag_id(), event_id="p_event_id", on_record="v_on_record",
      unconsumed="p_unconsumed", lookback_seconds="p_lookback_seconds")}}
    ON DUPLICATE KEY UPDATE created_at = GREATEST(asset_dag_run_queue.created_at, verdict.created_at);
  END IF;
  -- An update counts as two.
  SELECT LEAST(ROW_COUNT(), 1) AS queued;
END

-- name: dag_id()
-- JSON_UNQUOTE's result, unlike a variable, takes on the collation of the column that it meets.
JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
