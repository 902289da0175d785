-- name: routine()
-- Says how many events one run of a Dag may take, by its tag or else by :max_events, or why it has no cap.
-- Writes nothing and locks nothing.
{{guards.require_text(argument="dag_id")}}
{{guards.require_count(argument="max_events")}}

{{rules/cap.of_dag(dag_id=":dag_id", max_events="CAST(:max_events AS INTEGER)", tags=rules/cap.tags(dag_id=":dag_id"))}};
