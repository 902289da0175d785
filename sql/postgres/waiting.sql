-- name: routine()
-- Counts up to p_most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
CREATE OR REPLACE PROCEDURE asset_link_waiting(
  p_dag_id text,
  p_unconsumed boolean,
  p_most_events bigint,
  INOUT events integer DEFAULT NULL,
  INOUT oldest text DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
#variable_conflict use_column
DECLARE
  v_dag_id text := p_dag_id;
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_spared bigint[];
BEGIN
  {{guards.require_text(argument="dag_id")}}
  {{guards.require_boolean(argument="unconsumed")}}
  {{guards.require_count(argument="most_events")}}
  {{rules/window.require_schema(rule="window")}}

  {{scans.read_bounds(bounds=rules/waiting.since(dag_id="p_dag_id"))}}
  {{unconsumed.find_spared()}}
  WITH {{rules/waiting.after_last_run(
    dag_id="p_dag_id", unconsumed="p_unconsumed", since="v_lower_bound", spared=unconsumed.spared(), most_events="p_most_events")}}
  {{rules/waiting.totals()}}
  INTO events, oldest;
END
$$;
