-- Made from sql/routines/read/queue_glance.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_glance() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_queue_glance$$
CREATE PROCEDURE asset_link_queue_glance(
  p_most_rows BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  

  IF p_most_rows IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: most_rows must be an integer';
  END IF;
  IF p_most_rows NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: most_rows must be from 0 to 2147483647';
  END IF;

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
    BEGIN
      DECLARE v_is_long BOOLEAN;
      -- In the IF itself, this would be a locking read.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ (CASE WHEN p_most_rows < 2147483647 THEN (SELECT 1 FROM asset_dag_run_queue LIMIT 1 OFFSET p_most_rows) END) IS NOT NULL INTO v_is_long;
      IF v_is_long THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(JSON_ARRAY(dag_id, length, newest, unconsumed)) AS CHAR CHARACTER SET utf8mb4), '[]') AS sample
        FROM (
          SELECT
            dag_id, length, newest,
            CASE WHEN NOT (CASE
              WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
              THEN ((
                SELECT 1 FROM asset_link_dismissal AS dismissal
                WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND dismissal.event_id = waiting.newest
              ) IS NOT NULL)
              ELSE FALSE
            END OR CASE
              WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = waiting.dag_id)
              THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
                WHERE noted.dag_id = waiting.dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND noted.event_id = waiting.newest) IS TRUE)
              ELSE TRUE
            END AND ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id = waiting.newest
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL)) THEN newest
            ELSE (
              SELECT MAX(older.asset_event_id)
              FROM asset_dag_run_queue AS older
              WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
                AND NOT (CASE
                  WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
                  THEN ((
                    SELECT 1 FROM asset_link_dismissal AS dismissal
                    WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND dismissal.event_id = older.asset_event_id
                  ) IS NOT NULL)
                  ELSE FALSE
                END OR CASE
                  WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = waiting.dag_id)
                  THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
                    WHERE noted.dag_id = waiting.dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND noted.event_id = older.asset_event_id) IS TRUE)
                  ELSE TRUE
                END AND ((
                  SELECT 1
                  FROM dagrun_asset_event AS link
                  WHERE link.event_id = older.asset_event_id
                    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
                  ORDER BY link.event_id
                  LIMIT 1
                ) IS NOT NULL))
            ) END AS unconsumed
          FROM (
            SELECT target_dag_id AS dag_id, asset_id + 0 AS asset_id, COUNT(*) AS length, MAX(asset_event_id) AS newest
            FROM (SELECT queued.target_dag_id, queued.asset_id, queued.asset_event_id
            FROM dag
            CROSS JOIN LATERAL (
              SELECT target_dag_id, asset_id, asset_event_id
              FROM asset_dag_run_queue FORCE INDEX (PRIMARY)
              WHERE target_dag_id = dag.dag_id
              ORDER BY target_dag_id DESC, asset_event_id DESC -- Without the first, MySQL sorts them all.
              LIMIT p_most_rows
            ) AS queued) AS newest_rows
            -- Grouped by the column itself, each row would be looked up from the index on asset_id.
            GROUP BY target_dag_id, asset_id + 0
          ) AS waiting
        ) AS sampled;
        LEAVE routine;
      END IF;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(JSON_ARRAY(dag_id, length, newest, unconsumed)) AS CHAR CHARACTER SET utf8mb4), '[]') AS sample
      FROM (
        SELECT
          dag_id, length, newest,
          CASE WHEN NOT (CASE
            WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
            THEN ((
              SELECT 1 FROM asset_link_dismissal AS dismissal
              WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND dismissal.event_id = waiting.newest
            ) IS NOT NULL)
            ELSE FALSE
          END OR CASE
            WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = waiting.dag_id)
            THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
              WHERE noted.dag_id = waiting.dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND noted.event_id = waiting.newest) IS TRUE)
            ELSE TRUE
          END AND ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = waiting.newest
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL)) THEN newest
          ELSE (
            SELECT MAX(older.asset_event_id)
            FROM asset_dag_run_queue AS older
            WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
              AND NOT (CASE
                WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
                THEN ((
                  SELECT 1 FROM asset_link_dismissal AS dismissal
                  WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND dismissal.event_id = older.asset_event_id
                ) IS NOT NULL)
                ELSE FALSE
              END OR CASE
                WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = waiting.dag_id)
                THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
                  WHERE noted.dag_id = waiting.dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND noted.event_id = older.asset_event_id) IS TRUE)
                ELSE TRUE
              END AND ((
                SELECT 1
                FROM dagrun_asset_event AS link
                WHERE link.event_id = older.asset_event_id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL))
          ) END AS unconsumed
        FROM (
          SELECT target_dag_id AS dag_id, asset_id + 0 AS asset_id, COUNT(*) AS length, MAX(asset_event_id) AS newest
          FROM asset_dag_run_queue
          -- Grouped by the column itself, each row would be looked up from the index on asset_id.
          GROUP BY target_dag_id, asset_id + 0
        ) AS waiting
      ) AS sampled;
      LEAVE routine;
    END;
  END;
END$$
DELIMITER ;
