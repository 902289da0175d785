-- Made from sql/routines/maintain/resume.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_resume() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_resume$$
CREATE PROCEDURE asset_link_resume(
  p_dag_run_id BIGINT,
  p_catchup BOOLEAN,
  p_lookback_seconds BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_run_after DATETIME(6);
  DECLARE v_dag_made_at DATETIME(6);
  DECLARE v_last_gain_at DATETIME(6);
  DECLARE v_earliest_gain_at DATETIME(6);
  DECLARE v_doubt_until DATETIME(6);
  DECLARE v_dag_is_new BOOLEAN;
  DECLARE v_has_mark BOOLEAN;
  DECLARE v_mark_since DATETIME(6);
  DECLARE v_mark_event_at DATETIME(6);
  DECLARE v_mark_event_id BIGINT;
  DECLARE v_mark_alias_event_id BIGINT;
  DECLARE v_mark_max_id_linked_by_airflow BIGINT;
  DECLARE v_mark_assets LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_mark_has_aliases BOOLEAN;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF (p_catchup IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: catchup must be true or false';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;

  routine: BEGIN
    -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
    -- sign of a transaction that a procedure can see.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
        SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
      SAVEPOINT asset_link_probe;
      RELEASE SAVEPOINT asset_link_probe;
    END;
    BEGIN
      DECLARE v_found BOOLEAN;
      DECLARE v_message TEXT CHARACTER SET utf8mb4;
      -- The subquery reads the snapshot. A run too new for it is refused, since its bounds would be wrong.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), MAX(dag_id), MAX(run_after) INTO v_found, v_quoted_dag_id, v_run_after
      FROM dag_run
      WHERE id = p_dag_run_id AND (SELECT 1 FROM dag_run WHERE id = p_dag_run_id)
      FOR UPDATE;
      SET v_quoted_dag_id = JSON_QUOTE(v_quoted_dag_id);
      IF NOT v_found THEN
        SET v_message = CONCAT('AL001: no Dag run has id ', p_dag_run_id);
        SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
      END IF;

      -- Subqueries in SET are locking reads, so this sees the latest rows at any isolation level.
      SET v_message = CONCAT('AL004: ', (
        SELECT (
          SELECT CASE
            WHEN run.run_type NOT IN ('asset_triggered', 'scheduled') THEN 'the run is neither asset-triggered nor asset-gated'
            WHEN partition_key IS NOT NULL THEN 'the run is partitioned, and the key log is its record'
          END
          FROM dag_run AS run
          WHERE run.id = p_dag_run_id
        )
        FROM (SELECT NULL AS partition_key) AS before_3_2
      ));
      IF v_message IS NOT NULL THEN
        SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
      END IF;
    END;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ CASE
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
        AND NOT EXISTS (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND id <> p_dag_run_id AND queued_at <= mark.linked_at)
    END IS TRUE
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
    INTO v_dag_is_new;
    IF v_dag_is_new THEN
      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_mark WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id);
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ MIN(created_at) FROM dag_version WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) INTO v_dag_made_at;
      -- A replay that was asked for since then is the new Dag's.
      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_exception
      WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND state <> 'dismissed' AND (again_at >= v_dag_made_at) IS NOT TRUE;
      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_failed_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id);
      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_pause WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id);
    END IF;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) > 0 FROM asset_link_mark WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) FOR SHARE INTO v_has_mark;
    IF NOT v_has_mark THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(
        CASE
          WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1000) IS NULL
          -- A Dag with few runs: read them all.
          THEN (
            SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
            FROM dag_run
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
          )
          -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
          ELSE (
            SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
            FROM dag_run
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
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
      )
      INTO v_mark_since;
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_mark (dag_id, since, event_at, event_id, alias_event_id, dag_run_id, run_id, run_after, linked_at)
      SELECT JSON_UNQUOTE(v_quoted_dag_id), v_mark_since, v_mark_since, 9223372036854775807, 0, 0, '', v_mark_since, v_mark_since;
    END IF;

    -- Runs that Airflow has linked may have events that are beyond the mark.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ CASE
      WHEN NOT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE THEN (SELECT MAX((
        SELECT event_id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = run.id
        ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
      )) FROM dag_run AS run WHERE run.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
      WHEN (COALESCE((
        SELECT /*+ INDEX(other idx_dag_run_dag_id) */ other.id
        FROM dag_run AS other
        WHERE other.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND other.id <> p_dag_run_id AND other.run_type = 'asset_triggered'
        ORDER BY other.dag_id DESC, other.id DESC
        LIMIT 1
      ), 0) > mark.dag_run_id)
      THEN (SELECT MAX((
        SELECT event_id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = run.id
        ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
      )) FROM dag_run AS run WHERE run.id > mark.dag_run_id AND COALESCE(run.dag_id, '') = JSON_UNQUOTE(v_quoted_dag_id))
      ELSE (
        SELECT event_id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = p_dag_run_id
        ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
      )
    END, CASE WHEN NOT p_catchup THEN CASE WHEN mark.asset_ids IS NOT NULL AND ((SELECT created_at FROM dag_version WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE THEN (
      SELECT MAX(created_at) FROM (SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      UNION ALL
      SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      UNION ALL
      SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      UNION ALL
      SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS schedule_row
    ) END END
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
    INTO v_mark_max_id_linked_by_airflow, v_last_gain_at;
    UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_mark SET shared_up_to = v_mark_max_id_linked_by_airflow
    WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND shared_up_to < v_mark_max_id_linked_by_airflow;

    -- The mark is about to pass events whose asset has left the schedule.
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'lost', NULL
    FROM (
      SELECT e.dag_id, e.id, e.timestamp
      FROM (
        SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
        FROM (
          SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
            (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
          FROM (
            SELECT dag_id, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') AS has_no_asset,
              NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') AS has_no_name, NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') AS has_no_uri
            FROM dag
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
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
      ) IS NOT NULL)
        AND COALESCE((SELECT state FROM asset_link_exception AS noted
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
        )) = 'waiting' AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
    ) AS chosen
    ON DUPLICATE KEY UPDATE asset_link_exception.state = asset_link_exception.state;

    -- If the mark's run has been cleaned, so may later ones have been. Old events up to the first run that is left may be theirs.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ MIN(LEAST(run.run_after, UTC_TIMESTAMP(6) - INTERVAL p_lookback_seconds SECOND))
    FROM asset_link_mark AS mark
    STRAIGHT_JOIN dag_run AS run ON run.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_after > mark.run_after
    WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND mark.dag_run_id > 0 AND NOT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE
      AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id LIMIT 1) = 1
    INTO v_doubt_until;
    IF v_doubt_until > TIMESTAMP '1970-01-01 00:00:01.000000' OR v_last_gain_at IS NOT NULL THEN
      -- Locks the mark, and reads it with today's schedule.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ since, event_at, event_id, alias_event_id, shared_up_to
      FROM asset_link_mark WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) FOR UPDATE
      INTO v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow;

      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(asset_id) AS CHAR CHARACTER SET utf8mb4), '[]'), ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
      FROM (
        SELECT DISTINCT asset_id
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
        ) AS subscription
      ) AS assets
      INTO v_mark_assets, v_mark_has_aliases;
      -- The Dag is not owed what came before its schedule gained the asset.
      IF v_last_gain_at IS NOT NULL THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ CASE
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
        END
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
        INTO v_earliest_gain_at;
        INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
        SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'delivered', NULL
        FROM (
          SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, e.id, e.timestamp
          FROM (
            SELECT id FROM (SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, own.id, own.timestamp
            FROM (
              SELECT e.id, e.timestamp
              FROM (
                SELECT e.id, e.timestamp
                FROM (
                  SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
                  FROM (
                    SELECT id AS asset_id, CAST(v_mark_event_at AS DATETIME(6)) AS since, v_last_gain_at AS until
                    FROM (SELECT listed.id FROM JSON_TABLE(v_mark_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS assets
                  ) AS wanted
                  -- Joined by a range, for the reason given in `asset_events`.
                  STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                    AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
                ) AS e
                WHERE (e.timestamp > v_mark_event_at OR e.id > v_mark_event_id)
                UNION ALL
                SELECT e.id, e.timestamp
                FROM (
                  SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
                  FROM (
                    -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
                    SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
                    FROM (
                      SELECT v_mark_alias_event_id + 1 AS first_id, CASE WHEN v_mark_has_aliases THEN 9223372036854775807 ELSE 0 END AS last_id
                    ) AS span
                    STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
                    STRAIGHT_JOIN asset_alias_asset_event AS emitted
                      ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
                    WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
                  ) AS reached
                ) AS wanted
                STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
                WHERE e.timestamp > v_mark_since AND NOT (e.asset_id IN (
                  SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                    SELECT listed.id FROM JSON_TABLE(v_mark_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                  ) AS members (id)
                ))
              ) AS e
              WHERE NOT ((
                SELECT 1
                FROM dagrun_asset_event AS link
                WHERE link.event_id = e.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL)
                AND (SELECT state FROM asset_link_exception AS noted
                  WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
            ) AS own
            WHERE own.timestamp <= v_last_gain_at) AS listed_events
          ) AS wanted
          STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
          WHERE (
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
              WHERE way.asset_id = e.asset_id AND (way.is_old OR way.created_at < e.timestamp OR v_earliest_gain_at < e.timestamp)
              LIMIT 1
            ) IS NULL
            AND NOT ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (
                by_alias.created_at < e.timestamp OR CAST(v_earliest_gain_at AS DATETIME(6)) IS NOT NULL
                OR by_alias.created_at <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
              )
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)
          )
        ) AS chosen
        ON DUPLICATE KEY UPDATE asset_link_exception.state = asset_link_exception.state;
      END IF;
      IF v_doubt_until > TIMESTAMP '1970-01-01 00:00:01.000000' THEN
        INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
        SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'unknown', NULL
        FROM (
          SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, own.id, own.timestamp
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT e.id, e.timestamp
              FROM (
                SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
                FROM (
                  SELECT id AS asset_id, CAST(v_mark_event_at AS DATETIME(6)) AS since, v_doubt_until AS until
                  FROM (SELECT listed.id FROM JSON_TABLE(v_mark_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS assets
                ) AS wanted
                -- Joined by a range, for the reason given in `asset_events`.
                STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                  AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
              ) AS e
              WHERE (e.timestamp > v_mark_event_at OR e.id > v_mark_event_id)
              UNION ALL
              SELECT e.id, e.timestamp
              FROM (
                SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
                FROM (
                  -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
                  SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
                  FROM (
                    SELECT v_mark_alias_event_id + 1 AS first_id, CASE WHEN v_mark_has_aliases THEN 9223372036854775807 ELSE 0 END AS last_id
                  ) AS span
                  STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
                  STRAIGHT_JOIN asset_alias_asset_event AS emitted
                    ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
                  WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
                ) AS reached
              ) AS wanted
              STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
              WHERE e.timestamp > v_mark_since AND NOT (e.asset_id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT listed.id FROM JSON_TABLE(v_mark_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                ) AS members (id)
              ))
            ) AS e
            WHERE NOT ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id = e.id
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL)
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
          ) AS own
          WHERE own.timestamp <= v_doubt_until
        ) AS chosen
        ON DUPLICATE KEY UPDATE asset_link_exception.state = asset_link_exception.state;
      END IF;
    END IF;
  END;
END$$
DELIMITER ;
