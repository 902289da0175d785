-- name: routine()
-- Counts up to p_most_events of the queued events that a Dag has not had, and says when the oldest was queued.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_waiting(
  p_dag_id text,
  p_most_events bigint,
  INOUT events integer DEFAULT NULL,
  INOUT oldest text DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
#variable_conflict use_column
BEGIN
  {{guards.require_text(argument="dag_id")}}
  {{guards.require_count(argument="most_events")}}
  {{rules/queue.require_schema()}}

  WITH {{rules/waiting.in_queue(dag_id="p_dag_id", most_events="p_most_events")}}
  {{rules/waiting.totals()}}
  INTO events, oldest;
END
$$;
