-- name: routine()
-- Counts up to p_most_events of the queued events that a Dag has not had, and says when the oldest was queued.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_waiting(p_dag_id TEXT CHARACTER SET utf8mb4, p_most_events BIGINT)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  {{guards.quoted_dag_id()}}

  {{guards.require_text(argument="dag_id")}}
  {{guards.require_count(argument="most_events")}}
  {{rules/queue.require_schema()}}
  {{guards.find_dag()}}

  WITH {{rules/waiting.in_queue(dag_id=guards.dag_id(), most_events="p_most_events")}}
  {{rules/waiting.totals()}};
END
