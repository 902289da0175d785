-- Made from sql/routines/read/cap.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_cap() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_cap$$
CREATE PROCEDURE asset_link_cap(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_max_events BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF p_max_events IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: max_events must be an integer';
  END IF;
  IF p_max_events NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: max_events must be from 0 to 2147483647';
  END IF;

  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but the result of JSON_UNQUOTE takes
  -- on that of the column that it meets. `name` is looked up, since a caller's text may have characters that Airflow's columns cannot.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id));

  routine: BEGIN
    SELECT /*+ SET_VAR(time_zone = '+00:00') */
      CASE WHEN exemption IS NULL THEN wanted ELSE 0 END AS max_events,
      CASE WHEN wanted > 0 THEN exemption END AS exemption,
      wrong_tag
    FROM (
      SELECT
        COALESCE(CASE WHEN COUNT(*) = 1 THEN MIN(tagged_cap) END, p_max_events) AS wanted,
        CASE WHEN COUNT(*) > 1 OR MIN(tagged_cap) IS NULL THEN MIN(name) END AS wrong_tag,
        CASE
          WHEN ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) THEN 'partitioned'
          WHEN ((
            SELECT (SELECT timetable_asset_gated FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
            FROM (SELECT FALSE AS timetable_asset_gated) AS earlier_release
          ) IS TRUE) THEN 'asset_gated'
          WHEN (SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.all[1]') FROM dag AS asked WHERE asked.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) THEN 'and_condition'
        END AS exemption
      FROM (
        SELECT name, CASE WHEN TRIM(SUBSTR(name, 20)) REGEXP '^[0-9]{1,9}$' THEN CAST(TRIM(SUBSTR(name, 20)) AS SIGNED) END AS tagged_cap
        FROM (SELECT name FROM dag_tag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS tags
        WHERE LOWER(SUBSTR(name, 1, 19)) = 'max_events_per_run:'
      ) AS tagged
    ) AS asked;
  END;
END$$
DELIMITER ;
