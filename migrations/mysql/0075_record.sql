-- Made from sql/routines/maintain/record.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_record() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_record$$
CREATE PROCEDURE asset_link_record(
  p_dag_run_id BIGINT,
  p_lookback_seconds BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_run_after DATETIME(6);
  DECLARE v_swept_id BIGINT;
  DECLARE v_last_run_id BIGINT;
  DECLARE v_run_is_new BOOLEAN;
  DECLARE v_follows_a_pause BOOLEAN;
  DECLARE v_has_pauses BOOLEAN;
  DECLARE v_may_repeat BOOLEAN;
  DECLARE v_may_lack_rows BOOLEAN;
  DECLARE v_has_passed_a_replay BOOLEAN;
  DECLARE v_mark_since DATETIME(6);
  DECLARE v_mark_event_at DATETIME(6);
  DECLARE v_mark_event_id BIGINT;
  DECLARE v_mark_alias_event_id BIGINT;
  DECLARE v_mark_max_id_linked_by_airflow BIGINT;
  DECLARE v_mark_assets LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_mark_has_aliases BOOLEAN;
  DECLARE v_links_count BIGINT;
  DECLARE v_links_highest_id BIGINT;
  DECLARE v_links_pass_id BIGINT;
  DECLARE v_links_pass_alias_id BIGINT;
  DECLARE v_links_made_at DATETIME(6);
  DECLARE v_links_oldest_at DATETIME(6);
  DECLARE v_links_newest_at DATETIME(6);
  DECLARE v_links_pass_at DATETIME(6);
  DECLARE v_open_mark_mark_is_current BOOLEAN;
  DECLARE v_open_mark_most_events BIGINT;
  DECLARE v_note_pause_sample BIGINT;
  DECLARE v_move_mark_may_settle BOOLEAN;
  DECLARE v_move_mark_has_pauses BOOLEAN;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;

  -- A CALL is not atomic, so a `body` that writes more than once is undone by hand.
  SAVEPOINT asset_link_call;
  routine: BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION
    BEGIN
      BEGIN
        DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
        ROLLBACK TO SAVEPOINT asset_link_call;
      END;
      RESIGNAL;
    END;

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

    -- Readies a Dag's mark for a run, reads it, and sweeps. its_events is how many the caller is about to read, and may use the mark.
    -- A mark is current if the Dag has had no run, and no new version, since the run that last moved it.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */
      (
        SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE AND NOT (COALESCE((
          SELECT /*+ INDEX(other idx_dag_run_dag_id) */ other.id
          FROM dag_run AS other
          WHERE other.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND other.id <> p_dag_run_id AND other.run_type = 'asset_triggered'
          ORDER BY other.dag_id DESC, other.id DESC
          LIMIT 1
        ), 0) > mark.dag_run_id)
          AND NOT ((SELECT created_at FROM dag_version WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      ) IS TRUE,
      NOT ((
        SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
          run.id < mark.dag_run_id AND run.run_after <= mark.run_after
          AND (run.queued_at > mark.linked_at AND (
            SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
            FROM (SELECT TIMESTAMP '1970-01-01 00:00:01.000000' AS created_at) AS earlier_release
          ) > mark.linked_at) IS NOT TRUE
        ))
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = run.dag_id
      ) IS TRUE)
    FROM dag_run AS run
    WHERE run.id = p_dag_run_id
    INTO v_open_mark_mark_is_current, v_run_is_new;
    IF NOT v_open_mark_mark_is_current THEN
      CALL asset_link_resume(p_dag_run_id, FALSE, p_lookback_seconds);
    END IF;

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

    -- A link that is ahead of the sweep needs an exception, which costs as much as sweeping ten events.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ 10000 + CASE
      WHEN (SELECT MAX(id) FROM asset_event) > (SELECT swept_id FROM asset_link_progress) + 10000 THEN 10 * (SELECT COUNT(*) FROM (SELECT event_id AS id FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id) AS links)
      ELSE 0
    END
    INTO v_open_mark_most_events;
    -- Sweeps, and says up to which id. That stays NULL if another transaction holds the sweep's lock, or a row that it needs.
    IF (@asset_link_sweep_rests_until > UTC_TIMESTAMP()) IS NOT TRUE THEN
      SAVEPOINT asset_link_attempt;
      BEGIN
        DECLARE EXIT HANDLER FOR 3572 ROLLBACK TO SAVEPOINT asset_link_attempt; -- NOWAIT has met a lock.
        DECLARE EXIT HANDLER FOR 1205 -- A wait has timed out.
        BEGIN
          DECLARE EXIT HANDLER FOR 1305 -- Under innodb_rollback_on_timeout, that has ended the transaction.
            SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1205, MESSAGE_TEXT = 'Lock wait timeout exceeded';
          ROLLBACK TO SAVEPOINT asset_link_attempt;
          SET @asset_link_sweep_rests_until = UTC_TIMESTAMP() + INTERVAL 5 SECOND;
        END;
    CALL asset_link_sweep(p_lookback_seconds, v_open_mark_most_events);
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ swept_id FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id;
      END;
    END IF;
    -- The sweep may have gone back, and the mark with it.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ alias_event_id FROM asset_link_mark WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) INTO v_mark_alias_event_id;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ MAX(run.id) FROM dag_run AS run WHERE run.id >= p_dag_run_id AND COALESCE(run.dag_id, '') = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_type IN ('asset_triggered', 'scheduled') INTO v_last_run_id;
    -- How far the links of runs up to this one take the mark. It passes only what has been swept, so it stays put if the sweep was not ours.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ (
      SELECT CASE
        WHEN UTC_TIMESTAMP(6) NOT BETWEEN queued_at AND queued_at - INTERVAL (-10) SECOND THEN queued_at
        ELSE UTC_TIMESTAMP(6)
      END
      FROM dag_run WHERE id = v_last_run_id
    ) INTO v_links_made_at;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), MIN(e.timestamp), MAX(e.timestamp), MAX(e.id),
      MAX(CASE WHEN e.id <= v_swept_id THEN CASE WHEN e.timestamp <= v_links_made_at - INTERVAL (-60) SECOND THEN e.timestamp ELSE v_links_made_at END END), 9223372036854775807,
      COALESCE(MAX(CASE WHEN e.id <= v_swept_id THEN e.id END), 0)
    FROM (
      SELECT DISTINCT link.event_id AS id
      FROM dag_run AS run
      STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = run.id
      WHERE run.id >= p_dag_run_id AND COALESCE(run.dag_id, '') = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_type IN ('asset_triggered', 'scheduled')
    ) AS wanted
    STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
    INTO v_links_count, v_links_oldest_at, v_links_newest_at, v_links_highest_id, v_links_pass_at, v_links_pass_id, v_links_pass_alias_id;

    SELECT 2 * v_links_count + 20, FALSE INTO v_note_pause_sample, v_follows_a_pause;
    IF v_run_is_new AND v_links_pass_alias_id >= v_mark_alias_event_id + v_note_pause_sample AND v_links_pass_at > v_mark_event_at
      AND v_mark_event_id = 9223372036854775807 THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) >= v_links_count + 10
      FROM (
        SELECT id FROM (SELECT e.id, e.timestamp
        FROM (
          SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
          FROM (
            SELECT id AS asset_id, CAST(v_mark_event_at AS DATETIME(6)) AS since, v_links_pass_at AS until
            FROM (SELECT listed.id FROM JSON_TABLE(v_mark_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS assets
          ) AS wanted
          -- Joined by a range, for the reason given in `asset_events`.
          STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
            AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
        ) AS e
        WHERE (e.timestamp > v_mark_event_at OR e.id > v_mark_event_id) LIMIT v_note_pause_sample) AS on_assets
        UNION
        SELECT id FROM (SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
        FROM dag_schedule_asset_alias_reference AS reference
        -- Joined by a range, for the reason given in `asset_events`.
        STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
        WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id > v_mark_alias_event_id
        LIMIT v_note_pause_sample) AS through_aliases
        WHERE id <= v_links_pass_alias_id
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      WHERE e.timestamp > v_mark_since AND NOT (((e.id IN (
      SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
        SELECT DISTINCT link.event_id AS id
        FROM dag_run AS run
        STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = run.id
        WHERE run.id >= p_dag_run_id AND COALESCE(run.dag_id, '') = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_type IN ('asset_triggered', 'scheduled')
      ) AS members (id)
    )) OR ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)))
        AND (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
        AND NOT (
          SELECT EXISTS (
            SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = e.id
          )
          FROM (SELECT 0 AS asset_event_id) AS before_3_4
        )
      INTO v_follows_a_pause;
    END IF;
    IF v_follows_a_pause THEN
      BEGIN
        DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
        SET v_follows_a_pause = FALSE;
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_follows_a_pause FROM asset_dag_run_queue WHERE FALSE;
      END;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ v_follows_a_pause AND NOT EXISTS (
        SELECT 1 FROM dag_run AS run
        WHERE run.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run.id < p_dag_run_id AND run.id > (SELECT dag_run_id FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          AND run.run_after > (SELECT since FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AND (
            SELECT event_id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = run.id
            ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
          ) IS NOT NULL
      ) INTO v_follows_a_pause;
    END IF;
    IF v_follows_a_pause THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_pause (dag_id, after_at, last_at, after_id, last_id, asset_ids)
      SELECT JSON_UNQUOTE(v_quoted_dag_id), v_mark_event_at, v_links_pass_at, v_mark_alias_event_id, v_links_pass_alias_id, v_mark_assets;
    END IF;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ v_links_oldest_at <= v_mark_event_at OR EXISTS (
      SELECT 1 FROM asset_link_exception WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at BETWEEN v_links_oldest_at AND v_links_newest_at
    ), EXISTS (SELECT 1 FROM asset_link_pause WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
    INTO v_may_repeat, v_has_pauses;
    -- They were owed until now.
    IF v_has_pauses THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'owed', NULL
      FROM (
        SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, e.id, e.timestamp
        FROM (
          SELECT DISTINCT link.event_id AS id
          FROM dag_run AS run
          STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = run.id
          WHERE run.id >= p_dag_run_id AND COALESCE(run.dag_id, '') = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_type IN ('asset_triggered', 'scheduled')
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE ((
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
        ) IS NOT NULL)
      ) AS chosen
      ON DUPLICATE KEY UPDATE asset_link_exception.state = asset_link_exception.state;
    END IF;
    IF v_run_is_new AND v_swept_id IS NOT NULL AND v_may_repeat THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'doubled', p_dag_run_id
      FROM (
        SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, e.id, e.timestamp
        FROM (
          SELECT DISTINCT link.event_id AS id
          FROM dag_run AS run
          STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = run.id
          WHERE run.id >= p_dag_run_id AND COALESCE(run.dag_id, '') = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_type IN ('asset_triggered', 'scheduled')
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE COALESCE(
          (SELECT ((state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE AND dag_run_id < p_dag_run_id) IS TRUE FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id),
          -- The mark says nothing of an event that the sweep has yet to see, or whose asset joined the schedule later.
          CASE WHEN ((e.timestamp, e.id) <= (v_mark_event_at, v_mark_event_id) AND e.id <= v_mark_alias_event_id) AND e.timestamp > v_mark_since THEN
            NOT EXISTS (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id)
            AND NOT EXISTS (
              SELECT 1 FROM (SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              UNION ALL
              SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS schedule_row WHERE created_at >= e.timestamp
            )
          END
        )
      ) AS chosen
      ON DUPLICATE KEY UPDATE state = 'doubled', dag_run_id = p_dag_run_id;
    END IF;

    -- What the mark is about to pass, and no run has.
    IF NOT v_follows_a_pause THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'owed', NULL
      FROM (
        SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, own.id, own.timestamp
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
              FROM (
                SELECT id AS asset_id, CAST(v_mark_event_at AS DATETIME(6)) AS since, COALESCE(v_links_pass_at, v_mark_since) AS until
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
                  SELECT v_mark_alias_event_id + 1 AS first_id, CASE WHEN v_mark_has_aliases THEN v_links_pass_alias_id ELSE 0 END AS last_id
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
          WHERE NOT ((e.id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT DISTINCT link.event_id AS id
              FROM dag_run AS run
              STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = run.id
              WHERE run.id >= p_dag_run_id AND COALESCE(run.dag_id, '') = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_type IN ('asset_triggered', 'scheduled')
            ) AS members (id)
          )) OR ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL))
            AND (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
        ) AS own
      ) AS chosen
      ON DUPLICATE KEY UPDATE asset_link_exception.state = asset_link_exception.state;
    END IF;

    -- Until a replay is delivered, its exception names any run that was made before it was asked for and had yet to be recorded.
    IF v_links_pass_at > v_mark_event_at OR (v_links_pass_at = v_mark_event_at AND v_links_pass_id > v_mark_event_id) THEN
      SELECT v_links_pass_at, v_links_pass_id INTO v_mark_event_at, v_mark_event_id;
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_progress SET swept_at = v_mark_event_at WHERE id = 1 AND (swept_at >= v_mark_event_at) IS NOT TRUE;
    END IF;
    SELECT GREATEST(v_mark_alias_event_id, v_links_pass_alias_id) INTO v_mark_alias_event_id;

    UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_mark
    SET event_at = v_mark_event_at, event_id = v_mark_event_id, alias_event_id = v_mark_alias_event_id, asset_ids = v_mark_assets,
      linked_at = GREATEST(linked_at, COALESCE(
        (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = v_last_run_id AND v_run_is_new), linked_at))
    WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id);
    -- Without the sweep's lock, or with every link ahead of the sweep, the mark stays. A scheduler records the run later.
    IF v_run_is_new AND TRUE AND v_swept_id IS NOT NULL AND (v_links_pass_at IS NOT NULL OR v_links_count = 0) THEN
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_mark
      SET dag_run_id = v_last_run_id, run_id = (SELECT run_id FROM dag_run WHERE id = v_last_run_id),
        run_after = GREATEST(run_after, (SELECT run_after FROM dag_run WHERE id = v_last_run_id))
      WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id);
    END IF;

    -- What has been delivered has a row only until the mark has passed it.
    IF v_links_newest_at > v_mark_event_at OR v_links_highest_id > LEAST(v_mark_event_id, v_mark_alias_event_id) THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'delivered', v_last_run_id
      FROM (
        SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, e.id, e.timestamp
        FROM (
          SELECT DISTINCT link.event_id AS id
      FROM dag_run AS run
      STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = run.id
      WHERE run.id >= p_dag_run_id AND COALESCE(run.dag_id, '') = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_type IN ('asset_triggered', 'scheduled')
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE NOT ((e.timestamp, e.id) <= (v_mark_event_at, v_mark_event_id) AND e.id <= v_mark_alias_event_id)
          AND (v_swept_id IS NOT NULL OR NOT CASE
            WHEN e.timestamp <= v_mark_since THEN FALSE
            WHEN (e.asset_id IN (
              SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                SELECT listed.id FROM JSON_TABLE(v_mark_assets, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
              ) AS members (id)
            )) THEN (e.timestamp, e.id) <= (v_mark_event_at, v_mark_event_id)
            ELSE e.id <= v_mark_alias_event_id AND TRUE
          END)
      ) AS chosen
      ON DUPLICATE KEY UPDATE asset_link_exception.state = asset_link_exception.state;
    END IF;
    -- Asked first, since on MySQL the UPDATE would wait for a row that a sweep has yet to commit.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ EXISTS (SELECT 1 FROM asset_link_exception WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at BETWEEN v_links_oldest_at AND v_links_newest_at AND NOT (state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE),
      EXISTS (SELECT 1 FROM asset_link_pause WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
    INTO v_move_mark_may_settle, v_move_mark_has_pauses;
    IF v_move_mark_may_settle THEN
      -- A later run's id would make it seem that the one with the event had been replayed in its turn.
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_exception
      SET state = CASE WHEN again_at IS NULL THEN 'delivered' ELSE 'replayed' END, dag_run_id = p_dag_run_id,
        again_at = CASE WHEN again_at > v_links_made_at THEN v_links_made_at ELSE again_at END
      WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at BETWEEN v_links_oldest_at AND v_links_newest_at AND NOT (state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE
        AND CASE WHEN again_at IS NULL THEN ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = asset_link_exception.event_id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) ELSE (v_run_is_new AND ((SELECT 1 FROM (SELECT 1 AS one) AS one
      STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = asset_link_exception.event_id
      WHERE (SELECT holder.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND holder.id >= p_dag_run_id AND holder.id > COALESCE(asset_link_exception.dag_run_id, 0) FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL)) END;
    END IF;
    IF v_swept_id IS NOT NULL AND v_move_mark_has_pauses THEN
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_exception SET state = 'taken'
      WHERE state = 'delivered' AND dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at <= v_mark_event_at
        AND ((event_at, event_id) <= (v_mark_event_at, v_mark_event_id) AND event_id <= v_mark_alias_event_id)
        AND ((
          SELECT 1
          FROM asset_link_pause AS pause
          WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND CASE
            WHEN (
              SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
              WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = asset_link_exception.event_id)
              LIMIT 1
            ) = 1 THEN asset_link_exception.event_at > pause.after_at AND asset_link_exception.event_at <= pause.last_at
            WHEN asset_link_exception.event_id > pause.after_id AND asset_link_exception.event_id <= pause.last_id
            THEN ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < asset_link_exception.event_at
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = asset_link_exception.event_id) = 1
                AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)
          END
          LIMIT 1
        ) IS NOT NULL);
    END IF;
    IF v_swept_id IS NOT NULL THEN
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE state = 'delivered' AND dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at <= v_mark_event_at
        AND ((event_at, event_id) <= (v_mark_event_at, v_mark_event_id) AND event_id <= v_mark_alias_event_id) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_exception AS doomed FORCE INDEX (PRIMARY) USING (dag_id, event_at, event_id);
    END IF;

    -- One queue row brings all that a Dag is owed, unless its condition needs several.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'unconsumed') AND v_run_is_new AND (
      (SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.all[1]') FROM dag AS asked WHERE asked.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS TRUE
      OR NOT EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id))
    ), EXISTS (SELECT event_id FROM asset_link_exception WHERE state = 'owed' AND dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at < v_links_oldest_at AND again_at IS NOT NULL) AND EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'queue')
    INTO v_may_lack_rows, v_has_passed_a_replay;
    IF v_may_lack_rows THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_unqueued (dag_id, event_id)
      SELECT JSON_UNQUOTE(v_quoted_dag_id), MAX(e.id)
      FROM (
        SELECT id
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
              FROM (
                SELECT id AS asset_id, CAST(v_mark_event_at AS DATETIME(6)) AS since, TIMESTAMP '2038-01-19 03:14:07.999999' AS until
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
          WHERE NOT FALSE
            AND (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
          UNION ALL
          SELECT e.id, e.timestamp
          FROM asset_link_exception AS noted
          STRAIGHT_JOIN asset_event AS e ON e.id = noted.event_id
          WHERE noted.state = 'owed' AND noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp = noted.event_at
            AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND TRUE
        ) AS owed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      WHERE CASE WHEN e.timestamp <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) - INTERVAL (-300) SECOND
        AND (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = e.asset_id AND target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1) IS NULL
      THEN
        (e.timestamp <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) OR (SELECT is_paused FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT TRUE)
        AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NULL
      END
      GROUP BY e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
      ON DUPLICATE KEY UPDATE asset_link_unqueued.event_id = asset_link_unqueued.event_id;
    END IF;
    -- On 3.4 a replay needs a queue row of its own, and Airflow deletes that with the schedule's row, as for a broken Dag file.
    IF v_has_passed_a_replay THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_unqueued (dag_id, event_id)
      SELECT JSON_UNQUOTE(v_quoted_dag_id), replay.event_id
      FROM (SELECT event_id FROM asset_link_exception WHERE state = 'owed' AND dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at < v_links_oldest_at AND again_at IS NOT NULL) AS replay
      WHERE NOT (
        SELECT EXISTS (
          SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = replay.event_id
        )
        FROM (SELECT 0 AS asset_event_id) AS before_3_4
      )
      ON DUPLICATE KEY UPDATE asset_link_unqueued.event_id = asset_link_unqueued.event_id;
    END IF;
    SELECT TRUE AS recorded;
  END;
  RELEASE SAVEPOINT asset_link_call;
END$$
DELIMITER ;
