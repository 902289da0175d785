-- Made from sql/routines/maintain/tend.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_tend() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_tend$$
CREATE PROCEDURE asset_link_tend(
  p_rule LONGTEXT CHARACTER SET utf8mb4,
  p_lookback_seconds BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_now DATETIME(6);
  DECLARE v_swept_id BIGINT;
  DECLARE v_highest_event_id BIGINT;
  DECLARE v_ended_pause_id BIGINT;
  DECLARE v_checked_run_id BIGINT;
  DECLARE v_page_end BIGINT;
  DECLARE v_highest_run_id BIGINT;
  DECLARE v_missed_run_id BIGINT;
  DECLARE v_run_to_record BIGINT;
  DECLARE v_is_behind BOOLEAN;
  DECLARE v_has_more_gaps BOOLEAN;
  DECLARE v_has_unqueued BOOLEAN;
  DECLARE v_has_rows_to_give BOOLEAN;
  DECLARE v_may_have_teams BOOLEAN;
  DECLARE v_queue_names_events BOOLEAN;
  DECLARE v_was_away BOOLEAN;
  DECLARE v_was_upgraded BOOLEAN;
  DECLARE v_has_lost_its_schedule BOOLEAN;
  DECLARE v_event_ids LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_forget_gaps_closed_at DATETIME(6);
  DECLARE v_forget_gaps_last_gap_id BIGINT;
  DECLARE v_forget_gaps_empty LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_rule IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: rule must be text';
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

    IF p_rule NOT IN ('unconsumed', 'window', 'queue', 'stock') THEN
      SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: rule must be unconsumed, window, queue or stock';
    END IF;
    -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
    -- sign of a transaction that a procedure can see.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
        SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
      SAVEPOINT asset_link_probe;
      RELEASE SAVEPOINT asset_link_probe;
    END;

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
    CALL asset_link_sweep(p_lookback_seconds, 10000);
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ swept_id FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id;
      END;
    END IF;

    -- 1. Note the rule. The notes are the only sign that Airflow may have had 3.4's queue to itself since the last round,
    -- and making up for that takes the sweep's lock.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ UTC_TIMESTAMP(6), p_rule = 'queue' AND (
      EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule IN ('stock', 'unconsumed'))
      OR NOT EXISTS (SELECT 1 FROM asset_link_scheduler WHERE noted_at > UTC_TIMESTAMP(6) - INTERVAL 10 SECOND)
    ), EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'unconsumed'), FALSE, FALSE, FALSE
    INTO v_now, v_was_away, v_was_upgraded, v_has_unqueued, v_may_have_teams, v_queue_names_events;
    IF v_swept_id IS NOT NULL OR NOT v_was_away THEN
      IF (@asset_link_note_rests_until > UTC_TIMESTAMP()) IS NOT TRUE THEN
        SAVEPOINT asset_link_attempt;
        BEGIN
          DECLARE EXIT HANDLER FOR 3572 ROLLBACK TO SAVEPOINT asset_link_attempt; -- NOWAIT has met a lock.
          DECLARE EXIT HANDLER FOR 1205 -- A wait has timed out.
          BEGIN
            DECLARE EXIT HANDLER FOR 1305 -- Under innodb_rollback_on_timeout, that has ended the transaction.
              SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1205, MESSAGE_TEXT = 'Lock wait timeout exceeded';
            ROLLBACK TO SAVEPOINT asset_link_attempt;
            SET @asset_link_note_rests_until = UTC_TIMESTAMP() + INTERVAL 5 SECOND;
          END;
      BEGIN
        DECLARE v_locked BIGINT;
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked FROM asset_link_scheduler WHERE TRUE FOR UPDATE NOWAIT;
      END;
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_scheduler (rule, noted_at)
      SELECT p_rule, v_now
      ON DUPLICATE KEY UPDATE noted_at = v_now;
      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_scheduler
      WHERE noted_at < v_now - INTERVAL 60 SECOND
        OR (rule = 'unconsumed' AND p_rule = 'queue');
        END;
      END IF;
    END IF;

    IF v_swept_id IS NOT NULL THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ (SELECT MAX(id) FROM asset_event) > v_swept_id + 100, (SELECT COALESCE(MAX(id), 0) FROM asset_event),
        (SELECT COALESCE(MAX(id), 0) FROM dag_run), checked_run_id
      FROM asset_link_progress
      INTO v_is_behind, v_highest_event_id, v_highest_run_id, v_checked_run_id;

      -- 2. Stop watching the ids that no producer will commit.
      -- Forgets the oldest gaps, once they have been watched for long enough and the server says that no open transaction can fill them.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ UTC_TIMESTAMP(6), MAX(first_id) FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap ORDER BY first_id LIMIT 500) AS gap WHERE watched_until < UTC_TIMESTAMP(6)
      INTO v_forget_gaps_closed_at, v_forget_gaps_last_gap_id;
      IF v_forget_gaps_last_gap_id IS NOT NULL THEN
        BEGIN
          DECLARE v_locked BIGINT;
          DECLARE CONTINUE HANDLER FOR 3572 SET v_forget_gaps_closed_at = TIMESTAMP '1970-01-01 00:00:01.000000';
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked
          FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id <= v_forget_gaps_last_gap_id AND watched_until < v_forget_gaps_closed_at) AS gap
          STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id
          FOR SHARE OF e NOWAIT;
        END;
        -- Only now can it be known that a gap stays empty.
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(first_id) AS CHAR CHARACTER SET utf8mb4), '[]'), COUNT(*) = 500
        FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id <= v_forget_gaps_last_gap_id AND watched_until < v_forget_gaps_closed_at) AS gap
        WHERE (SELECT 1 FROM (SELECT 1 AS one) AS one STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id LIMIT 1) IS NULL
        INTO v_forget_gaps_empty, v_has_more_gaps;
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
        FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id <= v_forget_gaps_last_gap_id AND (first_id IN (
          SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
            SELECT listed.id FROM JSON_TABLE(v_forget_gaps_empty, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
          ) AS members (id)
        )) IS TRUE FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_gap AS doomed FORCE INDEX (PRIMARY) USING (first_id, last_id);
      END IF;

      -- 3. Find a run that Airflow has linked alone since the first call. The newest hundred are looked at again, as some may commit late.
      SELECT LEAST(COALESCE(v_checked_run_id, v_highest_run_id), v_highest_run_id) INTO v_checked_run_id;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(MIN(id), v_checked_run_id) + 2000 FROM dag_run WHERE id > v_checked_run_id INTO v_page_end;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ (
        SELECT run.id
        FROM dag_run AS run
        WHERE run.id > v_checked_run_id AND run.id <= v_page_end
          AND CASE WHEN run.run_type = 'asset_triggered' AND NOT ((
            SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
              run.id < mark.dag_run_id AND run.run_after <= mark.run_after
              AND (run.queued_at > mark.linked_at AND (
                SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
                FROM (SELECT TIMESTAMP '1970-01-01 00:00:01.000000' AS created_at) AS earlier_release
              ) > mark.linked_at) IS NOT TRUE
            ))
            FROM asset_link_mark AS mark
            WHERE mark.dag_id = run.dag_id
          ) IS TRUE) THEN
            (
              SELECT (SELECT partition_key FROM dag_run AS later WHERE later.id = run.id)
              FROM (SELECT NULL AS partition_key) AS earlier_release
            ) IS NULL
            AND (SELECT 1 FROM dag WHERE dag_id = run.dag_id) = 1
          END
        ORDER BY run.id
        LIMIT 1
      )
      INTO v_missed_run_id;
      SELECT GREATEST(v_checked_run_id, LEAST(COALESCE(v_missed_run_id - 1, v_page_end), v_highest_run_id - 100))
      INTO v_checked_run_id;
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_progress SET checked_run_id = v_checked_run_id WHERE COALESCE(checked_run_id, -1) <> v_checked_run_id;

      IF v_missed_run_id IS NOT NULL THEN
        -- It stays locked, with its Dag, for the caller to record. If it cannot be, another call at once would do no better.
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ run.id
        FROM dag_run AS run
        STRAIGHT_JOIN dag ON dag.dag_id = run.dag_id
        WHERE run.id = v_missed_run_id AND p_rule <> 'stock' AND v_is_behind IS NOT TRUE FOR UPDATE SKIP LOCKED
        INTO v_run_to_record;
        SELECT v_highest_run_id INTO v_checked_run_id;
      END IF;

      -- 4. Left to itself, Airflow 3.4 deletes the queue row of any event that a run has had, and so those of replays.
      -- And the upgrade to it queues nothing that is older than a Dag's last run.
      IF v_was_away THEN
        INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_unqueued (dag_id, event_id)
        SELECT noted.dag_id, e.id
        FROM dag
        STRAIGHT_JOIN asset_link_exception AS noted ON noted.state = 'owed' AND noted.dag_id = dag.dag_id
        STRAIGHT_JOIN asset_event AS e ON e.id = noted.event_id
        WHERE (noted.again_at IS NOT NULL OR v_was_upgraded) AND e.timestamp = noted.event_at AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
          AND NOT (
            SELECT EXISTS (
              SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = dag.dag_id AND asset_event_id = e.id
            )
            FROM (SELECT 0 AS asset_event_id) AS before_3_4
          )
          AND (SELECT 1 FROM asset_link_unqueued WHERE dag_id = noted.dag_id AND event_id = e.id) IS NULL
        ON DUPLICATE KEY UPDATE asset_link_unqueued.event_id = asset_link_unqueued.event_id;
      END IF;

      -- 5. Note that a Dag has been taken off its assets, or a schedule that is put back would look like a broken file that was
      -- mended. Airflow numbers versions by time. Events that still wait keep the assets on the mark, and so come with the schedule.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ latest.dag_id, TRUE
      FROM (SELECT dag_id, created_at FROM dag_version ORDER BY id DESC LIMIT 20) AS latest
      WHERE (
          SELECT COALESCE(CAST(asset_expression AS CHAR), 'null') = 'null' AND (is_stale OR has_import_errors) IS NOT TRUE
          FROM dag WHERE dag.dag_id = latest.dag_id
        )
        AND (SELECT asset_ids <> '[]' AND linked_at < latest.created_at FROM asset_link_mark AS mark WHERE mark.dag_id = latest.dag_id)
      LIMIT 1
      INTO v_quoted_dag_id, v_has_lost_its_schedule;
      SET v_quoted_dag_id = JSON_QUOTE(v_quoted_dag_id);
      IF v_has_lost_its_schedule THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ NOT EXISTS (SELECT e.dag_id, e.id, e.timestamp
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
          ) IS NOT NULL))
          AND (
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
          ) IS NULL
          AND (SELECT 1 FROM asset_link_mark WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) FOR UPDATE SKIP LOCKED) = 1
        INTO v_has_lost_its_schedule;
        IF v_has_lost_its_schedule THEN
          UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_mark SET asset_ids = '[]' WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id);
        END IF;
      END IF;

      -- 6. Note that one Dag's pause has ended.
      IF p_rule = 'queue' THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ pause.dag_id, pause.first_id
        FROM asset_link_seen_pause AS pause
        WHERE pause.last_id = 9223372036854775807
          AND (SELECT is_paused FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(pause.dag_id))) IS FALSE
          AND NOT ((
            SELECT (SELECT is_draining FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(JSON_QUOTE(pause.dag_id)))
            FROM (SELECT FALSE AS is_draining) AS earlier_release
          ) IS TRUE)
        LIMIT 1 FOR UPDATE SKIP LOCKED
        INTO v_quoted_dag_id, v_ended_pause_id;
        SET v_quoted_dag_id = JSON_QUOTE(v_quoted_dag_id);
      END IF;
      IF v_ended_pause_id IS NOT NULL THEN
        UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_seen_pause SET last_id = v_highest_event_id WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND first_id = v_ended_pause_id;
      END IF;

      -- 7. Give one Dag its queue rows back. A run that has yet to be recorded may have had a replay.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ EXISTS (SELECT 1 FROM asset_link_unqueued)
        AND (p_rule = 'unconsumed' OR (p_rule = 'queue' AND v_missed_run_id IS NULL AND v_checked_run_id >= v_highest_run_id - 100))
      INTO v_has_rows_to_give;
      IF v_has_rows_to_give THEN
        -- A producer that is queueing for the Dag shares a lock on its row. So with this one, we can be in no producer's way.
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ dag.dag_id, TRUE
        FROM asset_link_unqueued AS unqueued
        STRAIGHT_JOIN dag ON dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(unqueued.dag_id))
        LIMIT 1 FOR UPDATE OF unqueued, dag SKIP LOCKED
        INTO v_quoted_dag_id, v_has_unqueued;
        SET v_quoted_dag_id = JSON_QUOTE(v_quoted_dag_id);
        BEGIN
          DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
          SET v_may_have_teams = FALSE;
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(allow_producer_teams) = 0 INTO v_may_have_teams FROM dag_schedule_asset_reference WHERE FALSE;
        END;
        BEGIN
          DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
          SET v_queue_names_events = FALSE;
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_queue_names_events FROM asset_dag_run_queue WHERE FALSE;
        END;
      END IF;
    END IF;

    IF v_has_unqueued THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(id) AS CHAR CHARACTER SET utf8mb4), '[]')
      FROM (
        SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
        UNION
        SELECT e.id
        FROM (
          SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
          FROM (
            SELECT e.id AS taken_id, e.asset_id, (SELECT event_at FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS since, TIMESTAMP '2038-01-19 03:14:07.999999' AS until
            FROM (
              SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            ) AS wanted
            STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
            WHERE (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) = 'delivered'
          ) AS wanted
          -- Joined by a range, for the reason given in `asset_events`.
          STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
            AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
        ) AS e
        WHERE e.id < e.taken_id AND ((e.asset_id IN (
          SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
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
          ) AS members (id)
        )) OR ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND TRUE
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL))
        UNION
        SELECT id FROM (SELECT e.id, e.timestamp
        FROM asset_link_exception AS noted
        STRAIGHT_JOIN asset_event AS e ON e.id = noted.event_id
        WHERE noted.state = 'owed' AND noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp = noted.event_at
          AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND EXISTS (SELECT e.id AS taken_id, e.asset_id, (SELECT event_at FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS since, TIMESTAMP '2038-01-19 03:14:07.999999' AS until
          FROM (
            SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
          ) AS wanted
          STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
          WHERE (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) = 'delivered')) AS late
      ) AS unqueued
      INTO v_event_ids;
    END IF;

    -- A statement for each kind of release, since one must not name tables or columns that its release lacks.
    IF v_has_unqueued AND NOT v_may_have_teams THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
      SELECT DISTINCT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id), v_now
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      WHERE COALESCE((SELECT state FROM asset_link_exception AS noted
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
      )) IN ('waiting', 'owed')
        AND (NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE))
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND NOT ((
          SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
        ) IS TRUE)
        AND TRUE
      ON DUPLICATE KEY UPDATE asset_dag_run_queue.asset_id = asset_dag_run_queue.asset_id;
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_unqueued AS doomed FORCE INDEX (PRIMARY) USING (dag_id, event_id);
    END IF;

    IF v_has_unqueued AND v_may_have_teams AND NOT v_queue_names_events THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
      SELECT DISTINCT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id), v_now
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      WHERE COALESCE((SELECT state FROM asset_link_exception AS noted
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
      )) IN ('waiting', 'owed')
        AND (NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE))
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND NOT ((
          SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
        ) IS TRUE)
        AND (NOT EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1) OR (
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
      ON DUPLICATE KEY UPDATE asset_dag_run_queue.asset_id = asset_dag_run_queue.asset_id;
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_unqueued AS doomed FORCE INDEX (PRIMARY) USING (dag_id, event_id);
    END IF;

    IF v_has_unqueued AND v_queue_names_events THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
      SELECT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id), v_now, e.id
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      WHERE (SELECT (noted.state = 'owed' AND (noted.again_at IS NOT NULL OR NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL))) FROM asset_link_exception AS noted
        WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id)
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
      ON DUPLICATE KEY UPDATE asset_dag_run_queue.asset_id = asset_dag_run_queue.asset_id;
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_unqueued AS doomed FORCE INDEX (PRIMARY) USING (dag_id, event_id);
    END IF;

    -- `more` says that another call would find work at once.
    SELECT v_run_to_record AS run_to_record,
      (v_is_behind OR v_has_more_gaps OR v_has_unqueued OR v_ended_pause_id IS NOT NULL
        OR v_run_to_record IS NOT NULL OR v_checked_run_id < v_highest_run_id - 100) IS TRUE AS more;
  END;
  RELEASE SAVEPOINT asset_link_call;
END$$
DELIMITER ;
