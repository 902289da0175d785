-- name: routine()
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing and keeps no lock. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_run_after(
  p_dag_id text,
  p_catchup boolean,
  INOUT run_after text DEFAULT NULL,
  INOUT event_id integer DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
-- The results share their names with columns.
#variable_conflict use_column
DECLARE
  v_last_queued_id bigint;
BEGIN
  {{guards.require_text(argument="dag_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{rules/queue.require_schema()}}

  -- Only trying to lock a row shows that another holds it. Leaving the block by an error gives the lock back.
  BEGIN
    {{queue.lock_last_queued(dag_id="p_dag_id")}}
    RAISE raise_exception;
  EXCEPTION
    WHEN raise_exception THEN NULL;
    WHEN read_only_sql_transaction OR insufficient_privilege THEN
      v_last_queued_id := {{rules/queue.whole_queue()}};
  END;

  SELECT to_char(latest.timestamp AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US+00:00'), latest.id
  INTO run_after, event_id
  FROM (
    {{rules/queue.latest(dag_id="p_dag_id", catchup="p_catchup", last_queued_id="v_last_queued_id")}}
  ) AS latest;
END
$$;
