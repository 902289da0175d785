-- name: routine()
-- Says which events a Dag's next runs will take, counting its queue up to p_last_queued_id.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_next(
  p_dag_id TEXT CHARACTER SET utf8mb4,
  p_catchup BOOLEAN,
  p_last_queued_id BIGINT,
  p_how_many BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  {{guards.quoted_dag_id()}}

  {{guards.require_text(argument="dag_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{guards.require_id(argument="last_queued_id")}}
  {{guards.require_count(argument="how_many")}}
  {{rules/queue.require_schema()}}

  {{guards.find_dag()}}
  -- MySQL would take longer to plan the search for a backlog than to read a short queue.
  IF p_catchup THEN
    {{answer(candidates=rules/queue.events(
      dag_id=guards.dag_id(), catchup="p_catchup", last_queued_id="p_last_queued_id", upper_bound=scans.end_of_time()))}}
  ELSE
    {{answer(candidates=rules/queue.queued_events(
      dag_id=guards.dag_id(), last_queued_id="p_last_queued_id", upper_bound=scans.end_of_time()))}}
  END IF;
END

-- name: answer(candidates)
SELECT {{scans.in_utc()}} earliest, latest, backlog, spent
FROM (
  {{rules/queue.next_of(dag_id=guards.dag_id(), candidates, last_queued_id="p_last_queued_id", how_many="p_how_many")}}
) AS upcoming;
