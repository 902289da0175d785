-- name: routine()
-- Counts up to p_most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
CREATE PROCEDURE IF NOT EXISTS asset_link_waiting(
  p_dag_id TEXT CHARACTER SET utf8mb4,
  p_unconsumed BOOLEAN,
  p_most_events BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  {{guards.quoted_dag_id()}}
  DECLARE v_lower_bound, v_upper_bound DATETIME(6);
  DECLARE v_spared JSON DEFAULT JSON_ARRAY();

  {{guards.require_text(argument="dag_id")}}
  {{guards.require_boolean(argument="unconsumed")}}
  {{guards.require_count(argument="most_events")}}
  {{rules/window.require_schema(rule="window")}}
  {{guards.find_dag()}}

  {{scans.read_bounds(bounds=rules/waiting.since(dag_id=guards.dag_id()))}}
  {{unconsumed.find_spared()}}
  WITH {{rules/waiting.after_last_run(
    dag_id=guards.dag_id(), unconsumed="p_unconsumed", since="v_lower_bound",
    spared=unconsumed.spared(), most_events="p_most_events")}}
  {{rules/waiting.totals()}};
END
