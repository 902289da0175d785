-- name: routine()
-- Puts an event that the Dag has not consumed back in Airflow's queue, if a run can still get it.
-- p_unconsumed and p_lookback_seconds say how the schedulers link; from 3.4 they play no part.
CREATE OR REPLACE PROCEDURE asset_link_requeue(
  p_dag_id text,
  p_event_id bigint,
  p_unconsumed boolean,
  p_lookback_seconds bigint,
  INOUT queued integer DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
DECLARE
  v_on_record text;
BEGIN
  {{guards.require_text(argument="dag_id")}}
  {{guards.require_id(argument="event_id")}}
  {{guards.require_boolean(argument="unconsumed")}}
  {{guards.require_count(argument="lookback_seconds")}}
  {{guards.require_schema(table="asset_dag_run_queue", column="asset_id", present="TRUE", message="requeue needs Airflow 3")}}
  {{guards.require_transaction(rule="requeue")}}

  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
  PERFORM FROM dag WHERE dag_id = p_dag_id FOR SHARE;
  IF NOT FOUND OR NOT EXISTS (SELECT FROM asset_event WHERE id = p_event_id) THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such Dag, or no such asset event';
  END IF;

  {{record.read(query=rules/requeue.on_record(dag_id="p_dag_id", event_id="p_event_id"), into="v_on_record")}}

  IF {{guards.has_column(table="asset_dag_run_queue", column="asset_event_id")}} THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    {{rules/requeue.event_row(dag_id="p_dag_id", event_id="p_event_id", on_record="v_on_record")}}
    ON CONFLICT DO NOTHING;
  ELSE
    INSERT INTO asset_dag_run_queue AS existing (asset_id, target_dag_id, created_at)
    {{rules/requeue.asset_row(
      dag_id="p_dag_id", event_id="p_event_id", on_record="v_on_record",
      unconsumed="p_unconsumed", lookback_seconds="p_lookback_seconds")}}
    ON CONFLICT (asset_id, target_dag_id) DO UPDATE SET created_at = GREATEST(existing.created_at, excluded.created_at);
  END IF;
  GET DIAGNOSTICS queued = ROW_COUNT;
END
$$;
