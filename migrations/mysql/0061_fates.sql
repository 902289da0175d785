-- Made from sql/routines/read/fates.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_fates() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_fates$$
CREATE PROCEDURE asset_link_fates(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_unconsumed BOOLEAN,
  p_catchup BOOLEAN,
  p_most_events BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_queue_names_events BOOLEAN;
  DECLARE v_may_have_teams BOOLEAN;
  DECLARE v_waiting BIGINT;
  DECLARE v_paused BIGINT;
  DECLARE v_failed BIGINT;
  DECLARE v_lost BIGINT;
  DECLARE v_oldest_at DATETIME(6);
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
  IF (p_catchup IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: catchup must be true or false';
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
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
      SET v_queue_names_events = FALSE;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_queue_names_events FROM asset_dag_run_queue WHERE FALSE;
    END;
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
      SET v_may_have_teams = FALSE;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(allow_producer_teams) = 0 INTO v_may_have_teams FROM dag_schedule_asset_reference WHERE FALSE;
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
      (p_unconsumed OR v_queue_names_events) AND mark_at IS NOT NULL AS has_mark,
      ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE) AS is_partitioned,
      p_catchup AS has_catchup,
      (p_unconsumed OR v_queue_names_events) AS is_by_mark,
      v_queue_names_events AS is_by_queue
    FROM (
      SELECT kept.mark_at, kept.mark_id, kept.alias_mark_id, kept.mark_assets, kept.last_gain_at,
        COALESCE(CASE WHEN (p_unconsumed OR v_queue_names_events) THEN kept.since END, COALESCE(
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
          CASE WHEN NOT p_catchup THEN (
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
           CASE WHEN (p_unconsumed OR v_queue_names_events) AND NOT p_catchup THEN CASE WHEN mark.asset_ids IS NOT NULL AND ((SELECT created_at FROM dag_version WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE THEN (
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

    -- A statement for each kind of release, since one must not name tables or columns that its release lacks.
    IF NOT v_may_have_teams THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */
        COUNT(CASE fate WHEN 'waiting' THEN 1 END), MIN(CASE fate WHEN 'waiting' THEN COALESCE((SELECT again_at FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), e.timestamp) END),
        COUNT(CASE fate WHEN 'paused' THEN 1 END), COUNT(CASE fate WHEN 'failed' THEN 1 END), COUNT(CASE fate WHEN 'lost' THEN 1 END)
      FROM (
        SELECT e.id, e.timestamp,
          CASE
            WHEN ((
              SELECT 1 FROM asset_link_dismissal AS dismissal
              WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
            ) IS NOT NULL) THEN 'dismissed'
            WHEN CASE
              WHEN v_outlook_is_partitioned THEN FALSE
              WHEN v_outlook_is_by_queue THEN CASE
                WHEN ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
                  WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)  THEN TRUE
                WHEN (
                  SELECT EXISTS (
                    SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = e.id
                  )
                  FROM (SELECT 0 AS asset_event_id) AS before_3_4
                ) OR (v_outlook_has_catchup AND (
                  e.asset_id IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) OR ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS by_alias
                    WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND TRUE
                      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                      AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                    LIMIT 1
                  ) IS NOT NULL)
                )) THEN NOT ((
                  SELECT 1
                  FROM dagrun_asset_event AS link
                  WHERE link.event_id = e.id
                    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
                  ORDER BY link.event_id
                  LIMIT 1
                ) IS NOT NULL)
                ELSE FALSE
              END
              ELSE CASE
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
            END THEN 'waiting'
            WHEN ((SELECT 1 FROM (SELECT 1 AS one) AS one
            STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
            WHERE (SELECT holder.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND holder.state IN ('queued', 'running') FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL) THEN 'running'
            WHEN (
              (
                SELECT 1
                FROM (SELECT 1 AS one) AS one
                STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
                WHERE (
                  SELECT CASE WHEN failure.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND failure.state = 'failed'
                    THEN (NOT ((SELECT 1 FROM (SELECT 1 AS one) AS one
                    STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
                    WHERE (SELECT holder.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (
                      (holder.id > failure.id AND NOT ((
                        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
                        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                      ) IS TRUE))
                      OR (holder.state = 'success' AND COALESCE(holder.end_date, holder.run_after) >= COALESCE(failure.end_date, failure.run_after))
                    ) FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL) AND NOT ((SELECT state IN ('replayed', 'doubled') AND (dag_run_id > failure.id OR again_at > COALESCE(failure.end_date, failure.run_after)) FROM asset_link_exception AS noted
                      WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)) END
                  FROM dag_run AS failure WHERE failure.id = link.dag_run_id
                )
                LIMIT 1
              ) IS NOT NULL
               OR (e.id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT e.id
                  FROM (
                    SELECT dags.dag_id, noted.dag_run_id AS id, TRUE AS is_gone, noted.failed_at, listed.value AS event_id
                    FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
                    STRAIGHT_JOIN asset_link_failed_run AS noted ON noted.dag_id = dags.dag_id
                      AND (SELECT state = 'failed' AND run_id = noted.run_id FROM dag_run WHERE id = noted.dag_run_id) IS NOT TRUE
                    CROSS JOIN JSON_TABLE(noted.event_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                  ) AS failure
                  STRAIGHT_JOIN asset_event AS e ON e.id = failure.event_id
                  WHERE NOT ((SELECT 1 FROM (SELECT 1 AS one) AS one
                  STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
                  WHERE (SELECT holder.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (
                    (holder.id > failure.id AND NOT ((
                      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
                      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                    ) IS TRUE))
                    OR (holder.state = 'success' AND COALESCE(holder.end_date, holder.run_after) >= failure.failed_at)
                  ) FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL)
                    AND NOT ((SELECT state IN ('replayed', 'doubled') AND (dag_run_id > failure.id OR again_at > failure.failed_at) FROM asset_link_exception AS noted
                      WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)
                ) AS members (id)
              ))
            ) THEN 'failed'
            ELSE CASE
              WHEN ((
                SELECT 1
                FROM dagrun_asset_event AS link
                WHERE link.event_id = e.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL) OR v_outlook_is_partitioned THEN 'processed'
              WHEN (SELECT (state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE AND dag_run_id IS NOT NULL FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id)
                THEN 'processed'
              WHEN (COALESCE((SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
                SELECT CASE
                  WHEN ((
                    SELECT 1
                    FROM asset_link_pause AS pause
                    WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND CASE
                      WHEN (
                        SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                        WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                        LIMIT 1
                      ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                      WHEN e.id > pause.after_id AND e.id <= pause.last_id
                      THEN ((
                        SELECT 1
                        FROM dag_schedule_asset_alias_reference AS by_alias
                        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                          AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                        LIMIT 1
                      ) IS NOT NULL)
                    END
                    LIMIT 1
                  ) IS NOT NULL) THEN 'owed'
                  WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
                  ELSE 'waiting'
                END
                FROM asset_link_mark AS mark
                WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
              )) IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE
                THEN CASE WHEN (
                  (
                    SELECT 1 FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
                    WHERE way.asset_id = e.asset_id AND way.created_at < e.timestamp
                    LIMIT 1
                  ) IS NOT NULL
                  OR ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS by_alias
                    WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                      AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                    LIMIT 1
                  ) IS NOT NULL)
                ) THEN 'processed' END
              WHEN TRUE IS FALSE THEN NULL
              WHEN COALESCE((SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
                SELECT CASE
                  WHEN ((
                    SELECT 1
                    FROM asset_link_pause AS pause
                    WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND CASE
                      WHEN (
                        SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                        WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                        LIMIT 1
                      ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                      WHEN e.id > pause.after_id AND e.id <= pause.last_id
                      THEN ((
                        SELECT 1
                        FROM dag_schedule_asset_alias_reference AS by_alias
                        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                          AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                        LIMIT 1
                      ) IS NOT NULL)
                    END
                    LIMIT 1
                  ) IS NOT NULL) THEN 'owed'
                  WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
                  ELSE 'waiting'
                END
                FROM asset_link_mark AS mark
                WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
              )) IN ('lost', 'unknown') THEN 'lost'
              WHEN (
                (
                  SELECT 1 FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
                  WHERE way.asset_id = e.asset_id AND way.created_at < e.timestamp
                  LIMIT 1
                ) IS NOT NULL
                OR ((
                  SELECT 1
                  FROM dag_schedule_asset_alias_reference AS by_alias
                  WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                    AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                    AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                  LIMIT 1
                ) IS NOT NULL)
              ) THEN CASE
                WHEN NOT v_outlook_is_by_queue OR NOT (NOT ((
                  SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
                  FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                ) IS TRUE) AND (
                  SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
                  FROM (SELECT NULL AS partition_key) AS earlier_release
                ) IS NULL) THEN 'lost'
                WHEN ((
                  SELECT seen_pause.last_id FROM asset_link_seen_pause AS seen_pause
                  WHERE seen_pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND seen_pause.first_id <= e.id
                  ORDER BY seen_pause.first_id DESC
                  LIMIT 1
                ) >= e.id) IS TRUE THEN 'paused'
                WHEN (e.id > (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '' AND first_id = 0) AND e.id <= (SELECT swept_id FROM asset_link_progress)) IS TRUE THEN 'lost'
                WHEN e.timestamp > v_outlook_since AND NOT ((
                  SELECT (SELECT source_task_instance_id FROM asset_event AS later WHERE later.id = e.id)
                  FROM (SELECT NULL AS source_task_instance_id) AS earlier_release
                ) IS NULL AND (SELECT source_task_id FROM asset_event WHERE id = e.id) IS NOT NULL) THEN 'paused'
                ELSE 'lost'
              END
              -- Its schedule row is gone or newer, as after a broken file, but the mark shows that the Dag had subscribed.
              WHEN COALESCE((SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
                SELECT CASE
                  WHEN ((
                    SELECT 1
                    FROM asset_link_pause AS pause
                    WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND CASE
                      WHEN (
                        SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                        WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                        LIMIT 1
                      ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                      WHEN e.id > pause.after_id AND e.id <= pause.last_id
                      THEN ((
                        SELECT 1
                        FROM dag_schedule_asset_alias_reference AS by_alias
                        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                          AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                        LIMIT 1
                      ) IS NOT NULL)
                    END
                    LIMIT 1
                  ) IS NOT NULL) THEN 'owed'
                  WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
                  ELSE 'waiting'
                END
                FROM asset_link_mark AS mark
                WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
              )) = 'owed' OR (v_outlook_has_mark AND e.timestamp > v_outlook_since
                AND (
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
                ) AND NOT v_outlook_has_catchup AND NOT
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
                )
                THEN CASE
                  WHEN NOT v_outlook_is_by_queue OR NOT (NOT ((
                    SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
                    FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                  ) IS TRUE) AND (
                    SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
                    FROM (SELECT NULL AS partition_key) AS earlier_release
                  ) IS NULL) THEN 'lost'
                  WHEN ((
                    SELECT seen_pause.last_id FROM asset_link_seen_pause AS seen_pause
                    WHERE seen_pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND seen_pause.first_id <= e.id
                    ORDER BY seen_pause.first_id DESC
                    LIMIT 1
                  ) >= e.id) IS TRUE THEN 'paused'
                  WHEN (e.id > (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '' AND first_id = 0) AND e.id <= (SELECT swept_id FROM asset_link_progress)) IS TRUE THEN 'lost'
                  WHEN FALSE THEN 'paused'
                  ELSE 'lost'
                END
              WHEN (e.id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT id FROM (SELECT e.dag_id, e.id, e.timestamp
                  FROM (
                    SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
                    FROM (
                      SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
                        (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
                      FROM (
                        SELECT dag_id, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') AS has_no_asset,
                          NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') AS has_no_name, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') AS has_no_uri
                        FROM dag
                        WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND v_outlook_has_mark AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
                        LIMIT 9223372036854775807 -- So that the condition is read once for a Dag, and not for each of its assets.
                      ) AS dags
                      STRAIGHT_JOIN asset_link_mark AS mark ON mark.dag_id = dags.dag_id
                      CROSS JOIN JSON_TABLE(mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                      WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
                        AND NOT EXISTS (
                          SELECT 1 FROM asset
                          WHERE asset.id = listed.value AND (
                            (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
                            OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
                          )
                        )
                    ) AS wanted
                    -- Joined by a range, for the reason given in `asset_events`.
                    STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                      AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
                  ) AS e
                  WHERE NOT ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS by_alias
                    WHERE by_alias.dag_id = e.dag_id AND TRUE
                      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                      AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = e.dag_id) IS NOT FALSE)
                    LIMIT 1
                  ) IS NOT NULL)) AS left_behind
                ) AS members (id)
              )) THEN 'lost'
            END
          END AS fate
        FROM (
          SELECT DISTINCT id FROM (
            SELECT event_id AS id FROM (SELECT event_id FROM (SELECT failure.dag_id, CASE WHEN NOT failure.is_gone THEN failure.id END AS dag_run_id, e.id AS event_id, e.timestamp
            FROM (
              SELECT run.dag_id, run.id, FALSE AS is_gone, COALESCE(run.end_date, run.run_after) AS failed_at, link.event_id
              FROM dag_run AS run
              STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = run.id
              WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run.state = 'failed'
              UNION ALL
              SELECT dags.dag_id, noted.dag_run_id AS id, TRUE AS is_gone, noted.failed_at, listed.value AS event_id
              FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
              STRAIGHT_JOIN asset_link_failed_run AS noted ON noted.dag_id = dags.dag_id
                AND (SELECT state = 'failed' AND run_id = noted.run_id FROM dag_run WHERE id = noted.dag_run_id) IS NOT TRUE
              CROSS JOIN JSON_TABLE(noted.event_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
            ) AS failure
            STRAIGHT_JOIN asset_event AS e ON e.id = failure.event_id
            WHERE CASE
              WHEN ((
                SELECT 1 FROM asset_link_dismissal AS dismissal
                WHERE dismissal.dag_id = failure.dag_id AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
              ) IS NOT NULL) THEN 'dismissed'
              WHEN CASE
                WHEN ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
                  WHERE noted.dag_id = failure.dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)  THEN TRUE
                WHEN (
                  SELECT EXISTS (
                    SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = failure.dag_id AND asset_event_id = e.id
                  )
                  FROM (SELECT 0 AS asset_event_id) AS before_3_4
                ) OR (FALSE AND (
                  e.asset_id IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = failure.dag_id) OR ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS by_alias
                    WHERE by_alias.dag_id = failure.dag_id AND TRUE
                      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                      AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = failure.dag_id) IS NOT FALSE)
                    LIMIT 1
                  ) IS NOT NULL)
                )) THEN NOT ((
                  SELECT 1
                  FROM dagrun_asset_event AS link
                  WHERE link.event_id = e.id
                    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = failure.dag_id
                  ORDER BY link.event_id
                  LIMIT 1
                ) IS NOT NULL)
                ELSE FALSE
              END THEN 'waiting'
              WHEN ((SELECT 1 FROM (SELECT 1 AS one) AS one
              STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
              WHERE (SELECT holder.dag_id = failure.dag_id AND holder.state IN ('queued', 'running') FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL) THEN 'running'
              WHEN (NOT ((SELECT 1 FROM (SELECT 1 AS one) AS one
              STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
              WHERE (SELECT holder.dag_id = failure.dag_id AND (
                (holder.id > failure.id AND NOT ((
                  SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = failure.dag_id)
                  FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                ) IS TRUE))
                OR (holder.state = 'success' AND COALESCE(holder.end_date, holder.run_after) >= failure.failed_at)
              ) FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL) AND NOT ((SELECT state IN ('replayed', 'doubled') AND (dag_run_id > failure.id OR again_at > failure.failed_at) FROM asset_link_exception AS noted
                WHERE noted.dag_id = failure.dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)) THEN 'failed'
              ELSE NULL
            END = 'failed') AS failed LIMIT p_most_events) AS failed
            UNION ALL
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
            UNION ALL
            SELECT id FROM (
            SELECT id FROM (SELECT e.dag_id, e.id, e.timestamp
            FROM (
              SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
              FROM (
                SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
                  (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
                FROM (
                  SELECT dag_id, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') AS has_no_asset,
                    NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') AS has_no_name, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') AS has_no_uri
                  FROM dag
                  WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND v_outlook_has_mark AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
                  LIMIT 9223372036854775807 -- So that the condition is read once for a Dag, and not for each of its assets.
                ) AS dags
                STRAIGHT_JOIN asset_link_mark AS mark ON mark.dag_id = dags.dag_id
                CROSS JOIN JSON_TABLE(mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
                  AND NOT EXISTS (
                    SELECT 1 FROM asset
                    WHERE asset.id = listed.value AND (
                      (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
                      OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
                    )
                  )
              ) AS wanted
              -- Joined by a range, for the reason given in `asset_events`.
              STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
            ) AS e
            WHERE NOT ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = e.dag_id AND TRUE
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = e.dag_id) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)) AS left_behind
             LIMIT p_most_events) AS left_schedule
            UNION ALL
            SELECT event_id
            FROM (SELECT event_id FROM asset_link_exception WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND state IN ('lost', 'unknown') LIMIT p_most_events) AS lost
            UNION ALL
            SELECT id
            FROM (SELECT e.id FROM (SELECT id, timestamp FROM (SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
            FROM (
              SELECT listed.value AS asset_id, pause.after_at AS since, pause.last_at AS until
              FROM asset_link_pause AS pause
              CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
              WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            ) AS wanted
            -- Joined by a range, for the reason given in `asset_events`.
            STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
              AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until) AS paused) AS e WHERE NOT FALSE
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL LIMIT p_most_events) AS in_pauses
            UNION ALL
            SELECT id
            FROM (SELECT e.id FROM (SELECT e.id, e.timestamp
            FROM (
              SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
              FROM (
                -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
                SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
                FROM (
                  SELECT after_id + 1 AS first_id, last_id FROM asset_link_pause WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                ) AS span
                STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
                STRAIGHT_JOIN asset_alias_asset_event AS emitted
                  ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
                WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
              ) AS reached
            ) AS wanted
            STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id) AS e WHERE NOT FALSE
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL LIMIT p_most_events) AS in_pauses
          ) AS given
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE NOT (
          SELECT EXISTS (
            SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = e.id
          )
          FROM (SELECT 0 AS asset_event_id) AS before_3_4
        )
        LIMIT 9223372036854775807 -- Or the fate is worked out again wherever it is named.
      ) AS e
      INTO v_waiting, v_oldest_at, v_paused, v_failed, v_lost;
    END IF;

    IF v_may_have_teams THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */
        COUNT(CASE fate WHEN 'waiting' THEN 1 END), MIN(CASE fate WHEN 'waiting' THEN COALESCE((SELECT again_at FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), e.timestamp) END),
        COUNT(CASE fate WHEN 'paused' THEN 1 END), COUNT(CASE fate WHEN 'failed' THEN 1 END), COUNT(CASE fate WHEN 'lost' THEN 1 END)
      FROM (
        SELECT e.id, e.timestamp,
          CASE
            WHEN ((
              SELECT 1 FROM asset_link_dismissal AS dismissal
              WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
            ) IS NOT NULL) THEN 'dismissed'
            WHEN CASE
              WHEN v_outlook_is_partitioned THEN FALSE
              WHEN v_outlook_is_by_queue THEN CASE
                WHEN ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
                  WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)  THEN TRUE
                WHEN (
                  SELECT EXISTS (
                    SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = e.id
                  )
                  FROM (SELECT 0 AS asset_event_id) AS before_3_4
                ) OR (v_outlook_has_catchup AND (
                  e.asset_id IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) OR ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS by_alias
                    WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND TRUE
                      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                      AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                    LIMIT 1
                  ) IS NOT NULL)
                )) THEN NOT ((
                  SELECT 1
                  FROM dagrun_asset_event AS link
                  WHERE link.event_id = e.id
                    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
                  ORDER BY link.event_id
                  LIMIT 1
                ) IS NOT NULL)
                ELSE FALSE
              END
              ELSE CASE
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
                (NOT EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1) OR (
                  SELECT CASE
                    WHEN ours.team_name = theirs.team_name THEN TRUE
                    WHEN ours.team_name IS NULL THEN outlet.allow_global_consumers IS NOT FALSE
                    WHEN CAST(outlet.allow_consumer_teams AS CHAR) <> 'null'
                      AND NOT JSON_CONTAINS(outlet.allow_consumer_teams, JSON_QUOTE(ours.team_name)) THEN FALSE
                    WHEN theirs.team_name IS NULL THEN welcome.allow_global_producers IS NOT FALSE
                    ELSE JSON_CONTAINS(welcome.allow_producer_teams, JSON_QUOTE(theirs.team_name)) IS TRUE
                  END
                  FROM asset_event AS sent
                  JOIN dag AS sender ON sender.dag_id = sent.source_dag_id
                  CROSS JOIN dag AS receiver
                  LEFT JOIN dag_bundle_team AS theirs ON theirs.dag_bundle_name = sender.bundle_name
                  LEFT JOIN dag_bundle_team AS ours ON ours.dag_bundle_name = receiver.bundle_name
                  LEFT JOIN task_outlet_asset_reference AS outlet
                    ON outlet.asset_id = sent.asset_id AND outlet.dag_id = sent.source_dag_id AND outlet.task_id = sent.source_task_id
                  LEFT JOIN dag_schedule_asset_reference AS welcome
                    ON welcome.asset_id = sent.asset_id AND welcome.dag_id = receiver.dag_id
                  WHERE sent.id = e.id AND receiver.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                ))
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
            END THEN 'waiting'
            WHEN ((SELECT 1 FROM (SELECT 1 AS one) AS one
            STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
            WHERE (SELECT holder.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND holder.state IN ('queued', 'running') FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL) THEN 'running'
            WHEN (
              (
                SELECT 1
                FROM (SELECT 1 AS one) AS one
                STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
                WHERE (
                  SELECT CASE WHEN failure.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND failure.state = 'failed'
                    THEN (NOT ((SELECT 1 FROM (SELECT 1 AS one) AS one
                    STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
                    WHERE (SELECT holder.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (
                      (holder.id > failure.id AND NOT ((
                        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
                        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                      ) IS TRUE))
                      OR (holder.state = 'success' AND COALESCE(holder.end_date, holder.run_after) >= COALESCE(failure.end_date, failure.run_after))
                    ) FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL) AND NOT ((SELECT state IN ('replayed', 'doubled') AND (dag_run_id > failure.id OR again_at > COALESCE(failure.end_date, failure.run_after)) FROM asset_link_exception AS noted
                      WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)) END
                  FROM dag_run AS failure WHERE failure.id = link.dag_run_id
                )
                LIMIT 1
              ) IS NOT NULL
               OR (e.id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT e.id
                  FROM (
                    SELECT dags.dag_id, noted.dag_run_id AS id, TRUE AS is_gone, noted.failed_at, listed.value AS event_id
                    FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
                    STRAIGHT_JOIN asset_link_failed_run AS noted ON noted.dag_id = dags.dag_id
                      AND (SELECT state = 'failed' AND run_id = noted.run_id FROM dag_run WHERE id = noted.dag_run_id) IS NOT TRUE
                    CROSS JOIN JSON_TABLE(noted.event_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                  ) AS failure
                  STRAIGHT_JOIN asset_event AS e ON e.id = failure.event_id
                  WHERE NOT ((SELECT 1 FROM (SELECT 1 AS one) AS one
                  STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
                  WHERE (SELECT holder.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (
                    (holder.id > failure.id AND NOT ((
                      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
                      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                    ) IS TRUE))
                    OR (holder.state = 'success' AND COALESCE(holder.end_date, holder.run_after) >= failure.failed_at)
                  ) FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL)
                    AND NOT ((SELECT state IN ('replayed', 'doubled') AND (dag_run_id > failure.id OR again_at > failure.failed_at) FROM asset_link_exception AS noted
                      WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)
                ) AS members (id)
              ))
            ) THEN 'failed'
            ELSE CASE
              WHEN ((
                SELECT 1
                FROM dagrun_asset_event AS link
                WHERE link.event_id = e.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL) OR v_outlook_is_partitioned THEN 'processed'
              WHEN (SELECT (state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE AND dag_run_id IS NOT NULL FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id)
                THEN 'processed'
              WHEN (COALESCE((SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
                SELECT CASE
                  WHEN ((
                    SELECT 1
                    FROM asset_link_pause AS pause
                    WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND CASE
                      WHEN (
                        SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                        WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                        LIMIT 1
                      ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                      WHEN e.id > pause.after_id AND e.id <= pause.last_id
                      THEN ((
                        SELECT 1
                        FROM dag_schedule_asset_alias_reference AS by_alias
                        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                          AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                        LIMIT 1
                      ) IS NOT NULL)
                    END
                    LIMIT 1
                  ) IS NOT NULL) THEN 'owed'
                  WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
                  ELSE 'waiting'
                END
                FROM asset_link_mark AS mark
                WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
              )) IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE
                THEN CASE WHEN (
                  (
                    SELECT 1 FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
                    WHERE way.asset_id = e.asset_id AND way.created_at < e.timestamp
                    LIMIT 1
                  ) IS NOT NULL
                  OR ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS by_alias
                    WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                      AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                    LIMIT 1
                  ) IS NOT NULL)
                ) THEN 'processed' END
              WHEN (NOT EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1) OR (
                SELECT CASE
                  WHEN ours.team_name = theirs.team_name THEN TRUE
                  WHEN ours.team_name IS NULL THEN outlet.allow_global_consumers IS NOT FALSE
                  WHEN CAST(outlet.allow_consumer_teams AS CHAR) <> 'null'
                    AND NOT JSON_CONTAINS(outlet.allow_consumer_teams, JSON_QUOTE(ours.team_name)) THEN FALSE
                  WHEN theirs.team_name IS NULL THEN welcome.allow_global_producers IS NOT FALSE
                  ELSE JSON_CONTAINS(welcome.allow_producer_teams, JSON_QUOTE(theirs.team_name)) IS TRUE
                END
                FROM asset_event AS sent
                JOIN dag AS sender ON sender.dag_id = sent.source_dag_id
                CROSS JOIN dag AS receiver
                LEFT JOIN dag_bundle_team AS theirs ON theirs.dag_bundle_name = sender.bundle_name
                LEFT JOIN dag_bundle_team AS ours ON ours.dag_bundle_name = receiver.bundle_name
                LEFT JOIN task_outlet_asset_reference AS outlet
                  ON outlet.asset_id = sent.asset_id AND outlet.dag_id = sent.source_dag_id AND outlet.task_id = sent.source_task_id
                LEFT JOIN dag_schedule_asset_reference AS welcome
                  ON welcome.asset_id = sent.asset_id AND welcome.dag_id = receiver.dag_id
                WHERE sent.id = e.id AND receiver.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              )) IS FALSE THEN NULL
              WHEN COALESCE((SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
                SELECT CASE
                  WHEN ((
                    SELECT 1
                    FROM asset_link_pause AS pause
                    WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND CASE
                      WHEN (
                        SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                        WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                        LIMIT 1
                      ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                      WHEN e.id > pause.after_id AND e.id <= pause.last_id
                      THEN ((
                        SELECT 1
                        FROM dag_schedule_asset_alias_reference AS by_alias
                        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                          AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                        LIMIT 1
                      ) IS NOT NULL)
                    END
                    LIMIT 1
                  ) IS NOT NULL) THEN 'owed'
                  WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
                  ELSE 'waiting'
                END
                FROM asset_link_mark AS mark
                WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
              )) IN ('lost', 'unknown') THEN 'lost'
              WHEN (
                (
                  SELECT 1 FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
                  WHERE way.asset_id = e.asset_id AND way.created_at < e.timestamp
                  LIMIT 1
                ) IS NOT NULL
                OR ((
                  SELECT 1
                  FROM dag_schedule_asset_alias_reference AS by_alias
                  WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                    AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                    AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                  LIMIT 1
                ) IS NOT NULL)
              ) THEN CASE
                WHEN NOT v_outlook_is_by_queue OR NOT (NOT ((
                  SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
                  FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                ) IS TRUE) AND (
                  SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
                  FROM (SELECT NULL AS partition_key) AS earlier_release
                ) IS NULL) THEN 'lost'
                WHEN ((
                  SELECT seen_pause.last_id FROM asset_link_seen_pause AS seen_pause
                  WHERE seen_pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND seen_pause.first_id <= e.id
                  ORDER BY seen_pause.first_id DESC
                  LIMIT 1
                ) >= e.id) IS TRUE THEN 'paused'
                WHEN (e.id > (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '' AND first_id = 0) AND e.id <= (SELECT swept_id FROM asset_link_progress)) IS TRUE THEN 'lost'
                WHEN e.timestamp > v_outlook_since AND NOT ((
                  SELECT (SELECT source_task_instance_id FROM asset_event AS later WHERE later.id = e.id)
                  FROM (SELECT NULL AS source_task_instance_id) AS earlier_release
                ) IS NULL AND (SELECT source_task_id FROM asset_event WHERE id = e.id) IS NOT NULL) THEN 'paused'
                ELSE 'lost'
              END
              -- Its schedule row is gone or newer, as after a broken file, but the mark shows that the Dag had subscribed.
              WHEN COALESCE((SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
                SELECT CASE
                  WHEN ((
                    SELECT 1
                    FROM asset_link_pause AS pause
                    WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND CASE
                      WHEN (
                        SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                        WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                        LIMIT 1
                      ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                      WHEN e.id > pause.after_id AND e.id <= pause.last_id
                      THEN ((
                        SELECT 1
                        FROM dag_schedule_asset_alias_reference AS by_alias
                        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                          AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                        LIMIT 1
                      ) IS NOT NULL)
                    END
                    LIMIT 1
                  ) IS NOT NULL) THEN 'owed'
                  WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
                  ELSE 'waiting'
                END
                FROM asset_link_mark AS mark
                WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
              )) = 'owed' OR (v_outlook_has_mark AND e.timestamp > v_outlook_since
                AND (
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
                ) AND NOT v_outlook_has_catchup AND NOT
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
                )
                THEN CASE
                  WHEN NOT v_outlook_is_by_queue OR NOT (NOT ((
                    SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
                    FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                  ) IS TRUE) AND (
                    SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
                    FROM (SELECT NULL AS partition_key) AS earlier_release
                  ) IS NULL) THEN 'lost'
                  WHEN ((
                    SELECT seen_pause.last_id FROM asset_link_seen_pause AS seen_pause
                    WHERE seen_pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND seen_pause.first_id <= e.id
                    ORDER BY seen_pause.first_id DESC
                    LIMIT 1
                  ) >= e.id) IS TRUE THEN 'paused'
                  WHEN (e.id > (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '' AND first_id = 0) AND e.id <= (SELECT swept_id FROM asset_link_progress)) IS TRUE THEN 'lost'
                  WHEN FALSE THEN 'paused'
                  ELSE 'lost'
                END
              WHEN (e.id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT id FROM (SELECT e.dag_id, e.id, e.timestamp
                  FROM (
                    SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
                    FROM (
                      SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
                        (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
                      FROM (
                        SELECT dag_id, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') AS has_no_asset,
                          NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') AS has_no_name, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') AS has_no_uri
                        FROM dag
                        WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND v_outlook_has_mark AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
                        LIMIT 9223372036854775807 -- So that the condition is read once for a Dag, and not for each of its assets.
                      ) AS dags
                      STRAIGHT_JOIN asset_link_mark AS mark ON mark.dag_id = dags.dag_id
                      CROSS JOIN JSON_TABLE(mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                      WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
                        AND NOT EXISTS (
                          SELECT 1 FROM asset
                          WHERE asset.id = listed.value AND (
                            (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
                            OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
                          )
                        )
                    ) AS wanted
                    -- Joined by a range, for the reason given in `asset_events`.
                    STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                      AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
                  ) AS e
                  WHERE NOT ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS by_alias
                    WHERE by_alias.dag_id = e.dag_id AND TRUE
                      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                      AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = e.dag_id) IS NOT FALSE)
                    LIMIT 1
                  ) IS NOT NULL)) AS left_behind
                ) AS members (id)
              )) THEN 'lost'
            END
          END AS fate
        FROM (
          SELECT DISTINCT id FROM (
            SELECT event_id AS id FROM (SELECT event_id FROM (SELECT failure.dag_id, CASE WHEN NOT failure.is_gone THEN failure.id END AS dag_run_id, e.id AS event_id, e.timestamp
            FROM (
              SELECT run.dag_id, run.id, FALSE AS is_gone, COALESCE(run.end_date, run.run_after) AS failed_at, link.event_id
              FROM dag_run AS run
              STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = run.id
              WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run.state = 'failed'
              UNION ALL
              SELECT dags.dag_id, noted.dag_run_id AS id, TRUE AS is_gone, noted.failed_at, listed.value AS event_id
              FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
              STRAIGHT_JOIN asset_link_failed_run AS noted ON noted.dag_id = dags.dag_id
                AND (SELECT state = 'failed' AND run_id = noted.run_id FROM dag_run WHERE id = noted.dag_run_id) IS NOT TRUE
              CROSS JOIN JSON_TABLE(noted.event_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
            ) AS failure
            STRAIGHT_JOIN asset_event AS e ON e.id = failure.event_id
            WHERE CASE
              WHEN ((
                SELECT 1 FROM asset_link_dismissal AS dismissal
                WHERE dismissal.dag_id = failure.dag_id AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
              ) IS NOT NULL) THEN 'dismissed'
              WHEN CASE
                WHEN ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
                  WHERE noted.dag_id = failure.dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)  THEN TRUE
                WHEN (
                  SELECT EXISTS (
                    SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = failure.dag_id AND asset_event_id = e.id
                  )
                  FROM (SELECT 0 AS asset_event_id) AS before_3_4
                ) OR (FALSE AND (
                  e.asset_id IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = failure.dag_id) OR ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS by_alias
                    WHERE by_alias.dag_id = failure.dag_id AND TRUE
                      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                      AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = failure.dag_id) IS NOT FALSE)
                    LIMIT 1
                  ) IS NOT NULL)
                )) THEN NOT ((
                  SELECT 1
                  FROM dagrun_asset_event AS link
                  WHERE link.event_id = e.id
                    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = failure.dag_id
                  ORDER BY link.event_id
                  LIMIT 1
                ) IS NOT NULL)
                ELSE FALSE
              END THEN 'waiting'
              WHEN ((SELECT 1 FROM (SELECT 1 AS one) AS one
              STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
              WHERE (SELECT holder.dag_id = failure.dag_id AND holder.state IN ('queued', 'running') FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL) THEN 'running'
              WHEN (NOT ((SELECT 1 FROM (SELECT 1 AS one) AS one
              STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
              WHERE (SELECT holder.dag_id = failure.dag_id AND (
                (holder.id > failure.id AND NOT ((
                  SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = failure.dag_id)
                  FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
                ) IS TRUE))
                OR (holder.state = 'success' AND COALESCE(holder.end_date, holder.run_after) >= failure.failed_at)
              ) FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL) AND NOT ((SELECT state IN ('replayed', 'doubled') AND (dag_run_id > failure.id OR again_at > failure.failed_at) FROM asset_link_exception AS noted
                WHERE noted.dag_id = failure.dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)) THEN 'failed'
              ELSE NULL
            END = 'failed') AS failed LIMIT p_most_events) AS failed
            UNION ALL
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
            UNION ALL
            SELECT id FROM (
            SELECT id FROM (SELECT e.dag_id, e.id, e.timestamp
            FROM (
              SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
              FROM (
                SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
                  (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
                FROM (
                  SELECT dag_id, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') AS has_no_asset,
                    NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') AS has_no_name, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') AS has_no_uri
                  FROM dag
                  WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND v_outlook_has_mark AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
                  LIMIT 9223372036854775807 -- So that the condition is read once for a Dag, and not for each of its assets.
                ) AS dags
                STRAIGHT_JOIN asset_link_mark AS mark ON mark.dag_id = dags.dag_id
                CROSS JOIN JSON_TABLE(mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
                  AND NOT EXISTS (
                    SELECT 1 FROM asset
                    WHERE asset.id = listed.value AND (
                      (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
                      OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
                    )
                  )
              ) AS wanted
              -- Joined by a range, for the reason given in `asset_events`.
              STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
            ) AS e
            WHERE NOT ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = e.dag_id AND TRUE
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = e.dag_id) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)) AS left_behind
             LIMIT p_most_events) AS left_schedule
            UNION ALL
            SELECT event_id
            FROM (SELECT event_id FROM asset_link_exception WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND state IN ('lost', 'unknown') LIMIT p_most_events) AS lost
            UNION ALL
            SELECT id
            FROM (SELECT e.id FROM (SELECT id, timestamp FROM (SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
            FROM (
              SELECT listed.value AS asset_id, pause.after_at AS since, pause.last_at AS until
              FROM asset_link_pause AS pause
              CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
              WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            ) AS wanted
            -- Joined by a range, for the reason given in `asset_events`.
            STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
              AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until) AS paused) AS e WHERE NOT FALSE
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL LIMIT p_most_events) AS in_pauses
            UNION ALL
            SELECT id
            FROM (SELECT e.id FROM (SELECT e.id, e.timestamp
            FROM (
              SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
              FROM (
                -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
                SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
                FROM (
                  SELECT after_id + 1 AS first_id, last_id FROM asset_link_pause WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                ) AS span
                STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
                STRAIGHT_JOIN asset_alias_asset_event AS emitted
                  ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
                WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
              ) AS reached
            ) AS wanted
            STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id) AS e WHERE NOT FALSE
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL LIMIT p_most_events) AS in_pauses
          ) AS given
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE NOT (
          SELECT EXISTS (
            SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = e.id
          )
          FROM (SELECT 0 AS asset_event_id) AS before_3_4
        )
        LIMIT 9223372036854775807 -- Or the fate is worked out again wherever it is named.
      ) AS e
      INTO v_waiting, v_oldest_at, v_paused, v_failed, v_lost;
    END IF;

    IF v_queue_names_events THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ v_waiting + COUNT(*), CASE WHEN v_oldest_at < MIN(created_at) THEN v_oldest_at ELSE COALESCE(MIN(created_at), v_oldest_at) END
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
      ) AS queued
      INTO v_waiting, v_oldest_at;
    END IF;

    -- A Dag whose file is broken is stale too, but nobody has switched it off.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ v_waiting AS waiting, DATE_FORMAT(v_oldest_at, '%Y-%m-%dT%H:%i:%s.%fZ') AS oldest, v_paused AS paused, v_failed AS failed, v_lost AS lost,
      (SELECT is_paused OR (is_stale AND has_import_errors IS NOT TRUE) FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS TRUE
        OR ((
          SELECT (SELECT is_draining FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          FROM (SELECT FALSE AS is_draining) AS earlier_release
        ) IS TRUE) AS switched_off;
  END;
END$$
DELIMITER ;
