-- name: routine()
-- Counts up to :most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
{{guards.require_text(argument="dag_id")}}
{{guards.require_boolean(argument="unconsumed")}}
{{guards.require_count(argument="most_events")}}
{{rules/window.require_schema(rule="window")}}

WITH bounds AS MATERIALIZED (
  {{rules/waiting.since(dag_id=":dag_id")}}
),
spared AS MATERIALIZED (
  {{rules/unconsumed.spared(dag_id=":dag_id", lower_bound="(SELECT lower_bound FROM bounds)")}}
),
{{rules/waiting.after_last_run(
  dag_id=":dag_id", unconsumed=":unconsumed", since="(SELECT lower_bound FROM bounds)",
  spared="SELECT id FROM spared", most_events="CAST(:most_events AS INTEGER)")}}
{{rules/waiting.totals()}};
