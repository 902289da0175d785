-- Made from sql/routines/read/waiting.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_waiting() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_waiting$$
CREATE PROCEDURE asset_link_waiting(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_unconsumed BOOLEAN,
  p_most_events BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_last_run_at DATETIME(6);
  DECLARE v_from DATETIME(6);
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF (p_unconsumed IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: unconsumed must be true or false';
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
    -- Airflow's window starts at the Dag's last run, and the unconsumed rule at its mark.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1000) IS NULL
        -- A Dag with few runs: read them all.
        THEN (
          SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
          FROM dag_run
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
        )
        -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
        ELSE (
          SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
          FROM dag_run
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
          ORDER BY run_after DESC
          LIMIT 1
        )
      END,
      CASE WHEN NOT FALSE THEN (
        SELECT MIN(since)
        FROM (
          SELECT (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            ) AS schedule_row
            WHERE CASE kind
              WHEN 'asset' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'alias' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'name' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'uri' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              ELSE TRUE
            END
          ) AS since
          UNION ALL
          SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) >= (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            ) AS schedule_row
            WHERE CASE kind
              WHEN 'asset' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'alias' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'name' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'uri' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              ELSE TRUE
            END
          )) IS NOT TRUE
            THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) END
          UNION ALL
          SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) - INTERVAL 1 MICROSECOND
          FROM (
            SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) GROUP BY asset_id
          ) AS queued
          WHERE queued.created_at < (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            ) AS schedule_row
            WHERE CASE kind
              WHEN 'asset' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'alias' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'name' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              WHEN 'uri' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              ELSE TRUE
            END
          )
        ) AS signs
      ) END,
      TIMESTAMP '1970-01-01 00:00:01.000000'
    )
    INTO v_last_run_at;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE((
      SELECT event_at - INTERVAL 1 MICROSECOND FROM asset_link_mark WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND p_unconsumed AND dag_run_id > 0
    ), v_last_run_at)
    INTO v_from;

    WITH source AS (
      SELECT asset_id, MAX(is_whole) AS is_whole
      FROM (
        SELECT asset_id, 1 AS is_whole FROM (SELECT DISTINCT asset_id
        FROM (
          SELECT dag_id, asset_id, 'direct' AS route, created_at
          FROM dag_schedule_asset_reference AS scheduled
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
          UNION ALL
          SELECT dag_id, asset.id, 'reference', scheduled.created_at
          FROM dag_schedule_asset_name_reference AS scheduled
          JOIN asset ON asset.name = scheduled.name
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
          UNION ALL
          SELECT dag_id, asset.id, 'reference', scheduled.created_at
          FROM dag_schedule_asset_uri_reference AS scheduled
          JOIN asset ON asset.uri = scheduled.uri
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
        ) AS subscription) AS whole
        UNION ALL
        SELECT resolved.asset_id, 0
        FROM dag_schedule_asset_alias_reference AS by_alias
        JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      ) AS ways
      WHERE NOT ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE) AND (
        EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        OR EXISTS (SELECT 1 FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND NOT is_paused AND NOT is_stale)
      )
      GROUP BY asset_id
    ),
    waiting AS (
      -- A replayed event has waited only since it was asked for.
      SELECT COALESCE((SELECT again_at FROM asset_link_exception AS noted
        WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = late.timestamp AND noted.event_id = late.id), timestamp) AS instant
      FROM (
        SELECT e.id, e.timestamp
        FROM asset_link_exception AS noted
        STRAIGHT_JOIN asset_event AS e ON e.id = noted.event_id
        WHERE noted.state = 'owed' AND noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp = noted.event_at
          AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND p_unconsumed AND e.timestamp <= v_from
          AND NOT ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) AND (
            EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id))
            OR EXISTS (SELECT 1 FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND NOT is_paused AND NOT is_stale)
          ) AND (NOT ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE))
        LIMIT p_most_events
      ) AS late
      UNION ALL
      SELECT instant
      FROM (
        SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) NO_MERGE(source) */ e.timestamp AS instant
        FROM source
        -- Joined by a range, for the reason given in `scans.asset_events`.
        STRAIGHT_JOIN asset_event AS e ON e.asset_id >= source.asset_id AND e.asset_id <= source.asset_id
        WHERE e.timestamp > v_from
          AND (source.is_whole = 1 OR ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
              AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
            LIMIT 1
          ) IS NOT NULL))
          AND (
            SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
            FROM (SELECT NULL AS partition_key) AS earlier_release
          ) IS NULL
          AND (e.timestamp > v_last_run_at OR (NOT ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)))
          AND COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
            SELECT CASE
              WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
              ELSE 'waiting'
            END
            FROM asset_link_mark AS mark
            WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
          )), 'waiting') IN ('waiting', 'owed')
        LIMIT p_most_events
      ) AS recent
      LIMIT p_most_events
    )
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) AS events, DATE_FORMAT(MIN(instant), '%Y-%m-%dT%H:%i:%s.%fZ') AS oldest FROM waiting;
  END;
END$$
DELIMITER ;
