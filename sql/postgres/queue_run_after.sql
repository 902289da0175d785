-- name: routine()
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_run_after(
  p_dag_id text,
  p_catchup boolean,
  INOUT run_after text DEFAULT NULL,
  INOUT event_id integer DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
BEGIN
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
  END IF;
  {{guards.require_boolean(argument="catchup")}}
  {{rules/queue.require_schema()}}

  SELECT to_char(latest.timestamp AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US+00:00'), latest.id
  INTO run_after, event_id
  FROM (
    {{rules/queue.latest(dag_id="p_dag_id", catchup="p_catchup")}}
  ) AS latest;
END
$$;
