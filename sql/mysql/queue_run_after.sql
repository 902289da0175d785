-- name: routine()
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_run_after(p_dag_id TEXT CHARACTER SET utf8mb4, p_catchup BOOLEAN)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  {{guards.require_boolean(argument="catchup")}}
  {{rules/queue.require_schema()}}

  -- JSON_UNQUOTE's result, unlike a variable, takes on the collation of the column that it meets.
  SELECT /*+ SET_VAR(time_zone = '+00:00') */
    DATE_FORMAT(MAX(latest.timestamp), '%Y-%m-%d %H:%i:%s.%f+00:00') AS run_after,
    MAX(latest.id) AS event_id
  FROM (
    {{rules/queue.latest(
      dag_id="(SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)))", catchup="p_catchup")}}
  ) AS latest;
END
