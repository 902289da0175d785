-- name: routine()
-- Says how many events one run of a Dag may take, by its tag or else by p_max_events, or why it has no cap.
-- Writes nothing and locks nothing.
CREATE PROCEDURE IF NOT EXISTS asset_link_cap(p_dag_id TEXT CHARACTER SET utf8mb4, p_max_events BIGINT)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  {{guards.quoted_dag_id()}}

  {{guards.require_text(argument="dag_id")}}
  {{guards.require_count(argument="max_events")}}
  {{guards.find_dag()}}

  {{rules/cap.of_dag(dag_id=guards.dag_id(), max_events="p_max_events", tags=rules/cap.tags(dag_id=guards.dag_id()))}};
END
