-- name: routine()
-- Counts up to :most_events of the queued events that a Dag has not had, and says when the oldest was queued.
-- Writes nothing and locks nothing. Airflow 3.4.
{{guards.require_text(argument="dag_id")}}
{{guards.require_count(argument="most_events")}}
{{rules/queue.require_schema()}}

WITH {{rules/waiting.in_queue(dag_id=":dag_id", most_events="CAST(:most_events AS INTEGER)")}}
{{rules/waiting.totals()}};
