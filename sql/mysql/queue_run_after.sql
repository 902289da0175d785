-- name: routine()
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing. Locks the one queue row that asset_link_queue will, if the caller may. Airflow 3.4.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_run_after(p_dag_id TEXT CHARACTER SET utf8mb4, p_catchup BOOLEAN)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  {{guards.quoted_dag_id()}}
  DECLARE v_last_queued_id BIGINT DEFAULT {{rules/queue.whole_queue()}};

  {{guards.require_text(argument="dag_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{rules/queue.require_schema()}}

  {{guards.find_dag()}}
  BEGIN
    DECLARE EXIT HANDLER FOR 1142, 1792 BEGIN END; -- No right to lock, a read-only transaction.
    {{queue.lock_last_queued(dag_id=guards.dag_id())}}
  END;

  SELECT /*+ SET_VAR(time_zone = '+00:00') */
    DATE_FORMAT(MAX(latest.timestamp), '%Y-%m-%d %H:%i:%s.%f+00:00') AS run_after,
    MAX(latest.id) AS event_id
  FROM (
    {{rules/queue.latest(
      dag_id=guards.dag_id(), catchup="p_catchup", last_queued_id="v_last_queued_id")}}
  ) AS latest;
END
