-- name: routine()
-- Says which events a Dag's next runs will take, counting its queue up to p_last_queued_id.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_next(
  p_dag_id text,
  p_catchup boolean,
  p_last_queued_id bigint,
  p_how_many bigint,
  INOUT earliest text DEFAULT NULL,
  INOUT latest text DEFAULT NULL,
  INOUT backlog integer DEFAULT NULL,
  INOUT spent text DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
BEGIN
  {{guards.require_text(argument="dag_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{guards.require_id(argument="last_queued_id")}}
  {{guards.require_count(argument="how_many")}}
  {{rules/queue.require_schema()}}

  {{rules/queue.next(dag_id="p_dag_id", catchup="p_catchup", last_queued_id="p_last_queued_id", how_many="p_how_many")}}
  INTO earliest, latest, backlog, spent;
END
$$;
