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
  DECLARE v_outlook_since DATETIME(6);
  DECLARE v_outlook_event_at DATETIME(6);
  DECLARE v_outlook_last_gain_at DATETIME(6);
  DECLARE v_outlook_earliest_gain_at DATETIME(6);
  DECLARE v_outlook_event_id BIGINT;
  DECLARE v_outlook_alias_event_id BIGINT;
  DECLARE v_outlook_assets LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_outlook_alias_assets LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_outlook_has_aliases BOOLEAN;
  DECLARE v_outlook_has_mark BOOLEAN;
  DECLARE v_outlook_is_partitioned BOOLEAN;
  DECLARE v_outlook_has_catchup BOOLEAN;
  DECLARE v_outlook_is_by_mark BOOLEAN;
  DECLARE v_outlook_is_by_queue BOOLEAN;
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
    SELECT /*+ SET_VAR(time_zone = '+00:00') */
      since,
      CASE WHEN mark_at >= since THEN mark_at ELSE since END AS event_at,
      last_gain_at,
      CASE WHEN last_gain_at IS NOT NULL THEN (SELECT CASE
        WHEN (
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
        ) <= mark.linked_at THEN NULL
        WHEN mark.asset_ids = '[]' THEN (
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
        )
        ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND created_at > mark.linked_at)
      END FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) END
       AS earliest_gain_at,
      CASE WHEN mark_at >= since THEN mark_id ELSE 9223372036854775807 END AS event_id,
      COALESCE(alias_mark_id, 0) AS alias_event_id,
      -- A Dag whose file is broken has no schedule rows, but may come back.
      CASE WHEN assets = '[]' AND is_broken THEN COALESCE(mark_assets, assets) ELSE assets END AS assets,
      (SELECT COALESCE(CAST(JSON_ARRAYAGG(asset_id) AS CHAR CHARACTER SET utf8mb4), '[]') FROM (SELECT DISTINCT resolved.asset_id
      FROM (SELECT dag_id, alias_id, created_at
      FROM dag_schedule_asset_alias_reference AS scheduled
      WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)) AS by_alias
      JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id) AS resolved) AS alias_assets,
      ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE) AS has_aliases,
      p_unconsumed AND mark_at IS NOT NULL AS has_mark,
      ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE) AS is_partitioned,
      FALSE AS has_catchup,
      p_unconsumed AS is_by_mark,
      FALSE AS is_by_queue
    FROM (
      SELECT kept.mark_at, kept.mark_id, kept.alias_mark_id, kept.mark_assets, kept.last_gain_at,
        COALESCE(CASE WHEN p_unconsumed THEN kept.since END, COALESCE(
          CASE
            WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1000) IS NULL
            -- A Dag with few runs: read them all.
            THEN (
              SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
              FROM dag_run
              WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < COALESCE((SELECT run_after FROM dag_run WHERE id = 0), TIMESTAMP '2038-01-19 03:14:07.999999')
            )
            -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
            ELSE (
              SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
              FROM dag_run
              WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < COALESCE((SELECT run_after FROM dag_run WHERE id = 0), TIMESTAMP '2038-01-19 03:14:07.999999')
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
        )) AS since,
        (SELECT COALESCE(CAST(JSON_ARRAYAGG(asset_id) AS CHAR CHARACTER SET utf8mb4), '[]') FROM (SELECT DISTINCT asset_id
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
        ) AS subscription) AS own) AS assets,
        (SELECT is_stale AND has_import_errors FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS TRUE AS is_broken
      FROM (SELECT 1 AS one) AS one
      LEFT JOIN (
        SELECT since, event_at AS mark_at, event_id AS mark_id, alias_event_id AS alias_mark_id, asset_ids AS mark_assets,
           CASE WHEN p_unconsumed AND NOT FALSE THEN CASE WHEN mark.asset_ids IS NOT NULL AND ((SELECT created_at FROM dag_version WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE THEN (
            SELECT MAX(created_at) FROM (SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            UNION ALL
            SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            UNION ALL
            SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            UNION ALL
            SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS schedule_row
          ) END END
           AS last_gain_at
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
           AND NOT CASE
            WHEN ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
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
            ) <= mark.linked_at THEN FALSE
            ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) > mark.linked_at
              AND NOT EXISTS (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND id <> 0 AND queued_at <= mark.linked_at)
          END IS TRUE
      ) AS kept ON TRUE
      LIMIT 1 -- Or each column is worked out again wherever it is named.
    ) AS found
    INTO v_outlook_since, v_outlook_event_at, v_outlook_last_gain_at, v_outlook_earliest_gain_at,
    v_outlook_event_id, v_outlook_alias_event_id, v_outlook_assets, v_outlook_alias_assets, v_outlook_has_aliases, v_outlook_has_mark, v_outlook_is_partitioned,
    v_outlook_has_catchup, v_outlook_is_by_mark, v_outlook_is_by_queue;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) AS events, DATE_FORMAT(MIN(since), '%Y-%m-%dT%H:%i:%s.%fZ') AS oldest
    FROM (
      SELECT COALESCE((SELECT again_at FROM asset_link_exception AS noted
        WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), e.timestamp) AS since
      FROM (
        SELECT DISTINCT id FROM (
          SELECT id FROM (SELECT e.id, e.timestamp
          FROM (
            SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
            FROM (
              SELECT id AS asset_id, CAST(v_outlook_event_at AS DATETIME(6)) AS since, TIMESTAMP '2038-01-19 03:14:07.999999' AS until
              FROM (SELECT listed.id FROM JSON_TABLE(v_outlook_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS assets
            ) AS wanted
            -- Joined by a range, for the reason given in `asset_events`.
            STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
              AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
          ) AS e
          WHERE (e.timestamp > v_outlook_event_at OR e.id > v_outlook_event_id) LIMIT p_most_events) AS on_assets
          UNION ALL
          SELECT id
          FROM (
            SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
            FROM dag_schedule_asset_alias_reference AS reference
            -- Joined by a range, for the reason given in `asset_events`.
            STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
            WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id > CASE WHEN v_outlook_has_mark THEN v_outlook_alias_event_id ELSE 2147483647 END
            LIMIT p_most_events
          ) AS through_aliases
          UNION ALL
          -- With no mark, only time says where to look.
          SELECT id FROM (SELECT id FROM (SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
          FROM (
            SELECT id AS asset_id, CAST(v_outlook_since AS DATETIME(6)) AS since, TIMESTAMP '2038-01-19 03:14:07.999999' AS until
            FROM (SELECT listed.id FROM JSON_TABLE(v_outlook_alias_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS assets
            WHERE NOT v_outlook_has_mark
          ) AS wanted
          -- Joined by a range, for the reason given in `asset_events`.
          STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
            AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until) AS e WHERE timestamp > since LIMIT p_most_events) AS on_aliases_assets
          UNION ALL
          SELECT id FROM (SELECT e.id, e.timestamp
          FROM asset_link_exception AS noted
          STRAIGHT_JOIN asset_event AS e ON e.id = noted.event_id
          WHERE noted.state = 'owed' AND noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp = noted.event_at
            AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND TRUE LIMIT p_most_events) AS owed
          UNION ALL
          SELECT e.id FROM (
            SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 500) AS newest
            UNION ALL
            SELECT swept_id + 1, swept_id + 10000 FROM asset_link_progress
          ) AS unswept
          STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= unswept.first_id AND e.id <= unswept.last_id
          WHERE CASE
            WHEN e.timestamp <= v_outlook_since THEN FALSE
            WHEN (e.asset_id IN (
              SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                SELECT listed.id FROM JSON_TABLE(v_outlook_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
              ) AS members (id)
            )) THEN (e.timestamp, e.id) <= (v_outlook_event_at, v_outlook_event_id)
            ELSE e.id <= v_outlook_alias_event_id AND ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND TRUE
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)
          END
            AND NOT ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id = e.id
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL)
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
        ) AS given
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      WHERE NOT v_outlook_is_partitioned AND CASE
        WHEN (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NOT NULL THEN
          (SELECT (noted.state = 'owed' AND (noted.again_at IS NOT NULL OR NOT ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL))) FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id)
          AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND (v_outlook_is_by_mark OR e.timestamp > v_outlook_since)
        WHEN e.timestamp <= v_outlook_since OR ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) OR NOT (
          (e.asset_id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT listed.id FROM JSON_TABLE(v_outlook_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
            ) AS members (id)
          ))
          OR ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND TRUE
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
              AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
            LIMIT 1
          ) IS NOT NULL)
        ) THEN FALSE
        WHEN CASE
          WHEN e.timestamp <= v_outlook_since THEN FALSE
          WHEN (e.asset_id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT listed.id FROM JSON_TABLE(v_outlook_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
            ) AS members (id)
          )) THEN (e.timestamp, e.id) <= (v_outlook_event_at, v_outlook_event_id)
          ELSE e.id <= v_outlook_alias_event_id AND TRUE
        END THEN v_outlook_is_by_mark AND (
          e.id > (SELECT swept_id FROM asset_link_progress) OR EXISTS (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id)
        )
        ELSE NOT
        CASE WHEN e.timestamp <= v_outlook_last_gain_at
          THEN (
            (
              SELECT 1
              FROM (
                SELECT way.asset_id, way.created_at,
                  way.created_at <= mark.linked_at OR (way.asset_id IN (
                    SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                      SELECT listed.value FROM asset_link_mark AS its_mark CROSS JOIN JSON_TABLE(its_mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed WHERE its_mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                    ) AS members (id)
                  ))
                    -- It may have had the asset through an alias.
                    OR EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_id = way.asset_id AND created_at < way.created_at)
                    AS is_old
                FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
                WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)) AS way
                CROSS JOIN asset_link_mark AS mark
                WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                LIMIT 9223372036854775807 -- Or it is worked out again for each event.
              ) AS way
              WHERE way.asset_id = e.asset_id AND (way.is_old OR way.created_at < e.timestamp OR v_outlook_earliest_gain_at < e.timestamp)
              LIMIT 1
            ) IS NULL
            AND NOT ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (
                by_alias.created_at < e.timestamp OR CAST(v_outlook_earliest_gain_at AS DATETIME(6)) IS NOT NULL
                OR by_alias.created_at <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
              )
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)
          )
          ELSE FALSE
        END
      END IS TRUE
      AND (
        TRUE
        OR (SELECT asset_id FROM asset_event WHERE id = e.id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        OR ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND TRUE
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL)
      ) IS TRUE
      LIMIT p_most_events
    ) AS waiting;
  END;
END$$
DELIMITER ;
