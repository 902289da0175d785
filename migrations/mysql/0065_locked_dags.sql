-- Made from sql/routines/read/locked_dags.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_locked_dags() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_locked_dags$$
CREATE PROCEDURE asset_link_locked_dags(
  
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  

  routine: BEGIN
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(mark.dag_id) AS CHAR CHARACTER SET utf8mb4), '[]') AS dag_ids
    FROM asset_link_mark AS mark
    WHERE (SELECT 1 FROM asset_link_mark AS own WHERE own.dag_id = mark.dag_id FOR UPDATE SKIP LOCKED) IS NULL
      OR (
        SELECT event_id FROM asset_link_exception AS noted
        WHERE noted.state = 'owed' AND noted.dag_id = mark.dag_id
        ORDER BY event_at, event_id
        LIMIT 1
      ) <> COALESCE((
        SELECT event_id FROM asset_link_exception AS noted
        WHERE noted.state = 'owed' AND noted.dag_id = mark.dag_id
        ORDER BY event_at, event_id
        LIMIT 1 FOR UPDATE SKIP LOCKED
      ), 0);
  END;
END$$
DELIMITER ;
