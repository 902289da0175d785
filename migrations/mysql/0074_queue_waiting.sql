-- Made from sql/routines/read/queue_waiting.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_waiting() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_queue_waiting$$
CREATE PROCEDURE asset_link_queue_waiting(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_most_events BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF p_most_events IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: most_events must be an integer';
  END IF;
  IF p_most_events NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: most_events must be from 0 to 2147483647';
  END IF;

  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but the result of JSON_UNQUOTE takes
  -- on that of the column that it meets. `name` is looked up, since a caller's text may have characters that Airflow's columns cannot.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id));

  routine: BEGIN
    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
      IF v_present <> TRUE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
      END IF;
    END;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) AS events, DATE_FORMAT(MIN(created_at), '%Y-%m-%dT%H:%i:%s.%fZ') AS oldest
    FROM (
      SELECT created_at
      FROM asset_dag_run_queue FORCE INDEX (PRIMARY)
      WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND NOT (CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        THEN ((
          SELECT 1 FROM asset_link_dismissal AS dismissal
          WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
        ) IS NOT NULL)
        ELSE FALSE
      END OR CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
        ELSE TRUE
      END AND ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = asset_event_id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL))
      ORDER BY asset_event_id
      LIMIT p_most_events
    ) AS waiting;
  END;
END$$
DELIMITER ;
