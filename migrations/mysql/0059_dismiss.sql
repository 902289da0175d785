-- Made from sql/routines/operate/dismiss.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_dismiss() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_dismiss$$
CREATE PROCEDURE asset_link_dismiss(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_event_ids LONGTEXT CHARACTER SET utf8mb4,
  p_note LONGTEXT CHARACTER SET utf8mb4,
  p_undo BOOLEAN
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_before BIGINT;
  DECLARE v_changed BIGINT;
  DECLARE v_last_run_at DATETIME(6);
  DECLARE v_queue_names_events BOOLEAN;
  DECLARE v_may_take_rows BOOLEAN;
  DECLARE v_needs_several_assets BOOLEAN;
  DECLARE v_to_queue LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_assets_with_news LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_mark_since DATETIME(6);
  DECLARE v_mark_event_at DATETIME(6);
  DECLARE v_mark_event_id BIGINT;
  DECLARE v_mark_alias_event_id BIGINT;
  DECLARE v_mark_max_id_linked_by_airflow BIGINT;
  DECLARE v_mark_assets LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_mark_has_aliases BOOLEAN;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF p_event_ids IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: event_ids must be text';
  END IF;
  IF (p_undo IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: undo must be true or false';
  END IF;

  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but the result of JSON_UNQUOTE takes
  -- on that of the column that it meets. `name` is looked up, since a caller's text may have characters that Airflow's columns cannot.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id));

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
    -- A scheduler holds this row while it makes a run, and passes over the Dag while we do.
    BEGIN
      DECLARE v_found BOOLEAN;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) INTO v_found FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) FOR UPDATE;
      IF NOT v_found THEN
        SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = 'AL001: no such Dag';
      END IF;
    END;
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
      SET v_queue_names_events = FALSE;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_queue_names_events FROM asset_dag_run_queue WHERE FALSE;
    END;

    -- A dismissal goes with its event.
    DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_dismissal
    WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), '[]' FROM asset_link_dismissal WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) INTO v_before, v_to_queue;

    IF p_undo THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(e.id) AS CHAR CHARACTER SET utf8mb4), '[]')
      FROM (
        SELECT DISTINCT id FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS given
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      WHERE (SELECT state = 'dismissed' AND was_queued FROM asset_link_exception AS noted
        WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id)
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
      INTO v_to_queue;
      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_dismissal WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (event_id IN (
        SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS members (id)
      )) IS TRUE;
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_exception SET state = 'owed', was_queued = NULL
      WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND state = 'dismissed' AND (event_id IN (
        SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS members (id)
      )) IS TRUE;
    END IF;

    IF NOT p_undo THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
      SELECT JSON_UNQUOTE(v_quoted_dag_id), e.timestamp, e.id, NOW(6), p_note
      FROM (
        SELECT DISTINCT id FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS given
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ON DUPLICATE KEY UPDATE asset_link_dismissal.note = asset_link_dismissal.note;

      -- Those that a run would take become exceptions, which say whether an undo must queue them again.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ CASE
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
      END
      INTO v_last_run_at;
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'dismissed', NULL
      FROM (
        SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, e.id, e.timestamp
        FROM (
          SELECT DISTINCT id FROM (
            SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
          ) AS given
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE (NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)) AND (
          COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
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
          )) IN ('waiting', 'owed'), e.timestamp > v_last_run_at, TRUE)
          OR (
            SELECT EXISTS (
              SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = e.id
            )
            FROM (SELECT 0 AS asset_event_id) AS before_3_4
          )
        )
      ) AS chosen
      ON DUPLICATE KEY UPDATE state = 'dismissed', dag_run_id = NULL;
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_exception
      SET was_queued = CASE
        WHEN v_queue_names_events THEN (
          SELECT EXISTS (
            SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = asset_link_exception.event_id
          )
          FROM (SELECT 0 AS asset_event_id) AS before_3_4
        )
        ELSE EXISTS (
          SELECT 1 FROM asset_dag_run_queue
          WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_id = (SELECT asset_id FROM asset_event WHERE id = asset_link_exception.event_id)
        )
      END
      WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND state = 'dismissed' AND was_queued IS NULL AND (event_id IN (
        SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS members (id)
      )) IS TRUE;
    END IF;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ ABS(COUNT(*) - v_before) FROM asset_link_dismissal WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) INTO v_changed;

    -- Before 3.4 a queue row stands for all its asset's events. Where any asset starts a run, it may stand for the other assets too.
    -- While a Dag's file is broken, nothing says which of its rows still stand for an event.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ NOT p_undo AND NOT v_queue_names_events AND (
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
    ) IS NOT NULL
      AND EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)),
      (SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.all[1]') FROM dag AS asked WHERE asked.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS TRUE
    INTO v_may_take_rows, v_needs_several_assets;
    IF v_may_take_rows THEN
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
      IF v_mark_since IS NULL THEN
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
        INTO v_mark_since;
        SELECT v_mark_since, 9223372036854775807, 0 INTO v_mark_event_at, v_mark_event_id, v_mark_alias_event_id;
      END IF;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(asset_id) AS CHAR CHARACTER SET utf8mb4), '[]')
      FROM (SELECT DISTINCT e.asset_id FROM (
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
          UNION ALL
          SELECT e.id, e.timestamp
          FROM asset_link_exception AS noted
          STRAIGHT_JOIN asset_event AS e ON e.id = noted.event_id
          WHERE noted.state = 'owed' AND noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp = noted.event_at
            AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND (noted.state = 'owed' AND (noted.again_at IS NOT NULL OR NOT ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id = e.id
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL)))
        ) AS owed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id) AS with_news
      INTO v_assets_with_news;
      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_dag_run_queue
      WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (v_needs_several_assets OR v_assets_with_news = '[]')
        AND NOT ((asset_id IN (
          SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
            SELECT listed.id FROM JSON_TABLE(v_assets_with_news, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
          ) AS members (id)
        )) IS TRUE);
      -- A producer may just have found one of those rows, and written none. The sweep then gives it back.
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_mark SET withdrawn_at = UTC_TIMESTAMP(6) WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id);
    END IF;

    -- Writes queue rows for the events in the JSON array event_ids: one for each asset, or from 3.4 one for each event.
    IF NOT v_queue_names_events THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
      SELECT DISTINCT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id), UTC_TIMESTAMP(6)
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_to_queue, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ON DUPLICATE KEY UPDATE asset_dag_run_queue.asset_id = asset_dag_run_queue.asset_id;
    END IF;

    IF v_queue_names_events THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
      SELECT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id), UTC_TIMESTAMP(6), e.id
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_to_queue, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ON DUPLICATE KEY UPDATE asset_dag_run_queue.asset_id = asset_dag_run_queue.asset_id;
    END IF;
    IF v_queue_names_events AND NOT p_undo THEN
      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (asset_event_id IN (
        SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS members (id)
      )) IS TRUE;
    END IF;
    SELECT v_changed AS changed;
  END;
  RELEASE SAVEPOINT asset_link_call;
END$$
DELIMITER ;
