-- Made from sql/routines/read/stranded.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_stranded() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_stranded$$
CREATE PROCEDURE asset_link_stranded(
  p_first_run_id BIGINT,
  p_last_run_id BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  

  IF p_first_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: first_run_id must be an integer';
  END IF;
  IF p_last_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: last_run_id must be an integer';
  END IF;

  routine: BEGIN
    -- Every column that these rules read is still there in 3.4, so only this stops them giving a wrong answer.
    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
      IF v_present <> TRUE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
      END IF;
    END;
    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
      IF v_present <> FALSE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
      END IF;
    END;
    -- The id of each run that has stranded some, and how many. Only a Dag's latest run can have.
    WITH source AS (
      SELECT run_id, dag_id, since, asset_id, MAX(is_whole) AS is_whole
      FROM (
        SELECT run.id AS run_id, run.dag_id, run.run_after AS since, direct.asset_id, 1 AS is_whole
        FROM dag_run AS run
        STRAIGHT_JOIN dag_schedule_asset_reference AS direct ON direct.dag_id = run.dag_id
        WHERE run.id BETWEEN p_first_run_id AND p_last_run_id AND run.run_type = 'asset_triggered'
        UNION ALL
        SELECT run.id, run.dag_id, run.run_after, resolved.asset_id, 0
        FROM dag_run AS run
        STRAIGHT_JOIN dag_schedule_asset_alias_reference AS by_alias ON by_alias.dag_id = run.dag_id
        STRAIGHT_JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
        WHERE run.id BETWEEN p_first_run_id AND p_last_run_id AND run.run_type = 'asset_triggered'
      ) AS ways
      -- A new queue row will bring another run.
      WHERE (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = ways.asset_id AND target_dag_id = ways.dag_id) IS NULL
      GROUP BY run_id, dag_id, since, asset_id
    ),
    left_behind AS (
      SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) NO_MERGE(source) */ source.run_id, source.dag_id, source.since
      FROM source
      -- Joined by a range, for the reason given in `scans.asset_events`.
      STRAIGHT_JOIN asset_event AS e ON e.asset_id >= source.asset_id AND e.asset_id <= source.asset_id
      WHERE e.timestamp > source.since
        AND (source.is_whole = 1 OR ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = source.dag_id AND TRUE
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = source.dag_id) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL))
        AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NULL
    ),
    counted AS (
      SELECT run_id, dag_id, since, COUNT(*) AS events FROM left_behind GROUP BY run_id, dag_id, since
    ),
    judged AS (
      SELECT run_id, events, since, CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = counted.dag_id LIMIT 1 OFFSET 1000) IS NULL
        -- A Dag with few runs: read them all.
        THEN (
          SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
          FROM dag_run
          WHERE dag_id = counted.dag_id AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
        )
        -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
        ELSE (
          SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
          FROM dag_run
          WHERE dag_id = counted.dag_id AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
          ORDER BY run_after DESC
          LIMIT 1
        )
      END AS latest
      FROM counted
    )
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(JSON_ARRAY(run_id, events)) AS CHAR CHARACTER SET utf8mb4), '[]') AS stranded
    FROM judged
    WHERE since = latest;
  END;
END$$
DELIMITER ;
