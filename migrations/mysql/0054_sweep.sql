-- Made from sql/rules/sweep.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE TABLE IF NOT EXISTS asset_link_progress (
  id INTEGER NOT NULL PRIMARY KEY CHECK (id = 1),
  swept_id BIGINT NOT NULL,
  swept_id_at TIMESTAMP(6) NULL, -- That event's timestamp, by which we see that `airflow db reset` has started the ids again.
  swept_at TIMESTAMP(6) NULL, -- The newest timestamp swept. No mark passes it.
  gaps_below BIGINT NOT NULL, -- Where there are many gaps, the older ones take turns.
  checked_run_id BIGINT NULL, -- No run up to this one is missing from the marks.
  pruned_below BIGINT NOT NULL
)$$

-- Ids up to swept_id that had no event yet. A producer may still commit them.
CREATE TABLE IF NOT EXISTS asset_link_gap (
  first_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  watched_until TIMESTAMP(6) NOT NULL,
  PRIMARY KEY (first_id, last_id)
)$$

-- A Dag has had its events from `since` up to its mark, but for the exceptions.
CREATE TABLE IF NOT EXISTS asset_link_mark (
  dag_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL PRIMARY KEY,
  since TIMESTAMP(6) NOT NULL,
  event_at TIMESTAMP(6) NOT NULL, -- The mark, among the events of its assets, which Airflow indexes by time.
  event_id BIGINT NOT NULL,
  alias_event_id BIGINT NOT NULL, -- The mark, among the events of its aliases, which Airflow indexes by id.
  shared_up_to BIGINT NOT NULL DEFAULT 0, -- A run that we did not link may have events up to this id.
  dag_run_id BIGINT NOT NULL, -- The last run that the mark takes in.
  run_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  run_after TIMESTAMP(6) NOT NULL,
  linked_at TIMESTAMP(6) NOT NULL,
  asset_ids LONGTEXT CHARACTER SET utf8mb4 NULL, -- Its assets then, as a JSON array.
  withdrawn_at TIMESTAMP(6) NULL -- When a dismissal last took queue rows.
)$$

-- The events that the mark does not tell about. sql/rules/marks.sql lists the states.
CREATE TABLE IF NOT EXISTS asset_link_exception (
  dag_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  event_at TIMESTAMP(6) NOT NULL,
  event_id BIGINT NOT NULL,
  state VARCHAR(16) NOT NULL,
  dag_run_id BIGINT NULL,
  again_at TIMESTAMP(6) NULL, -- When an operator asked for it once more.
  was_queued BOOLEAN NULL, -- Of a dismissed event: whether an undo must queue it.
  PRIMARY KEY (dag_id, event_at, event_id), KEY by_state (state, dag_id, event_at, event_id)
)$$

-- Events whose queue row a run took, until a scheduler gives it back.
CREATE TABLE IF NOT EXISTS asset_link_unqueued (
  dag_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  event_id BIGINT NOT NULL,
  PRIMARY KEY (dag_id, event_id)
)$$

-- The events of each run that has failed, since its links go when it is deleted.
CREATE TABLE IF NOT EXISTS asset_link_failed_run (
  dag_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  run_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  dag_run_id BIGINT NOT NULL,
  failed_at TIMESTAMP(6) NOT NULL,
  last_event_id BIGINT NULL,
  event_ids LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
  PRIMARY KEY (dag_id, run_id)
)$$

-- Which rules the schedulers use, and when they last did.
CREATE TABLE IF NOT EXISTS asset_link_scheduler (
  rule VARCHAR(16) NOT NULL PRIMARY KEY,
  noted_at TIMESTAMP(6) NOT NULL
)$$

CREATE TABLE IF NOT EXISTS asset_link_dismissal (
  dag_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  event_at TIMESTAMP(6) NOT NULL,
  event_id BIGINT NOT NULL,
  dismissed_at TIMESTAMP(6) NOT NULL,
  note TEXT CHARACTER SET utf8mb4,
  PRIMARY KEY (dag_id, event_at, event_id)
)$$

CREATE PROCEDURE IF NOT EXISTS asset_link_sweep() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_sweep$$
CREATE PROCEDURE asset_link_sweep(
  p_lookback_seconds BIGINT,
  p_most_events BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  DECLARE v_swept_id, v_locked BIGINT;
  DECLARE v_swept_at DATETIME(6);
  DECLARE v_now, v_swept_id_at, v_oldest_new_at, v_newest_new_at DATETIME(6);
  DECLARE v_gaps_below, v_highest_id, v_most_events, v_new_events, v_new_id BIGINT;
  DECLARE v_page_from BIGINT;
  DECLARE v_ids_restarted, v_is_after_a_stop, v_has_gaps, v_gives_back BOOLEAN;
  DECLARE v_filled_from, v_filled_to LONGTEXT CHARACTER SET utf8mb4;

  IF p_lookback_seconds IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  IF p_most_events IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: most_events must be an integer';
  END IF;
  -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
  -- sign of a transaction that a procedure can see.
  BEGIN
    DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
      SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
    SAVEPOINT asset_link_probe;
    RELEASE SAVEPOINT asset_link_probe;
  END;

  SELECT /*+ SET_VAR(time_zone = '+00:00') */ swept_id, swept_id_at, swept_at, COALESCE(NULLIF(gaps_below, 0), 9223372036854775807)
  FROM asset_link_progress FOR UPDATE SKIP LOCKED
  INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;
  IF v_swept_id IS NULL THEN
    -- The first sweep starts a little way back, where a producer may still be at work.
    INSERT INTO asset_link_progress (id, swept_id, gaps_below, pruned_below)
    SELECT 1, GREATEST(COALESCE((SELECT MAX(id) FROM asset_event), 0) - 10000, 0), 0, 0
    WHERE NOT EXISTS (SELECT 1 FROM asset_link_progress)
    ON DUPLICATE KEY UPDATE asset_link_progress.id = asset_link_progress.id;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ swept_id, swept_id_at, swept_at, COALESCE(NULLIF(gaps_below, 0), 9223372036854775807)
    FROM asset_link_progress FOR UPDATE SKIP LOCKED
    INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;
  END IF;

  IF v_swept_id IS NOT NULL THEN
    SELECT /*+ SET_VAR(time_zone = '+00:00') */
      UTC_TIMESTAMP(6),
      (SELECT MAX(id) FROM asset_event),
      CASE
        WHEN (SELECT timestamp FROM asset_event WHERE id = v_swept_id) = v_swept_id_at THEN FALSE
        ELSE (SELECT id <= v_swept_id AND timestamp > v_swept_at FROM asset_event ORDER BY id LIMIT 1)
      END,
      EXISTS (SELECT 1 FROM asset_link_gap),
      EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'unconsumed'),
      v_swept_id, '[]', '[]'
    INTO v_now, v_highest_id, v_ids_restarted, v_has_gaps, v_gives_back, v_new_id, v_filled_from, v_filled_to;

    IF v_ids_restarted THEN
      DELETE FROM asset_link_gap WHERE TRUE;
      DELETE FROM asset_link_unqueued WHERE TRUE;
      DELETE FROM asset_link_failed_run WHERE TRUE;
      UPDATE asset_link_mark SET alias_event_id = 0 WHERE TRUE;
      SELECT 0, 0 INTO v_swept_id, v_new_id;
    END IF;

    IF v_highest_id > v_swept_id THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ ((
        SELECT timestamp FROM asset_event WHERE id > v_swept_id + 10000 ORDER BY id LIMIT 1
      ) < v_now - INTERVAL p_lookback_seconds SECOND) IS TRUE
      INTO v_is_after_a_stop;
      SELECT CASE WHEN v_is_after_a_stop THEN 10000 ELSE p_most_events END INTO v_most_events;

      -- A timestamp from the future must not take the marks with it.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), COALESCE(MAX(id), v_swept_id), MIN(timestamp),
        MAX(CASE WHEN timestamp <= v_now - INTERVAL (-60) SECOND THEN timestamp END)
      FROM (SELECT id, timestamp FROM asset_event WHERE id > v_swept_id ORDER BY id LIMIT v_most_events) AS unswept
      INTO v_new_events, v_new_id, v_oldest_new_at, v_newest_new_at;

      IF v_new_events < v_new_id - v_swept_id THEN
        -- All of them become one gap, which is then split like any other.
        INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_gap (first_id, last_id, watched_until)
        SELECT v_swept_id + 1, v_new_id, LEAST(v_now - INTERVAL (-p_lookback_seconds) SECOND, TIMESTAMP '2038-01-19 03:14:07.999999');
        SELECT TRUE INTO v_has_gaps;
      END IF;
    END IF;

    IF v_has_gaps THEN
      -- A cluster that numbers rows in steps has a gap after every event. So each sweep looks at the newest, and a page of the others.
      SELECT COALESCE((SELECT first_id FROM asset_link_gap WHERE first_id < v_gaps_below ORDER BY first_id DESC LIMIT 1 OFFSET 499), 0) INTO v_page_from;
      SELECT COALESCE(CAST(JSON_ARRAYAGG(first_id) AS CHAR CHARACTER SET utf8mb4), '[]'), COALESCE(CAST(JSON_ARRAYAGG(last_id) AS CHAR CHARACTER SET utf8mb4), '[]')
      FROM (
        SELECT DISTINCT gap.first_id, gap.last_id
        FROM (
          SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= v_page_from AND first_id < v_gaps_below
          UNION
          SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 100) AS newest
        ) AS gap
        STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id
      ) AS filled
      INTO v_filled_from, v_filled_to;

      IF v_filled_from <> '[]' THEN
        -- One statement, so that every id is either seen or still in a gap.
        INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_gap (first_id, last_id, watched_until)
        SELECT previous_id + 1, id - 1, watched_until
        FROM (
          SELECT id, watched_until, COALESCE(LAG(id) OVER (PARTITION BY first_id ORDER BY id), first_id - 1) AS previous_id
          FROM (
            SELECT gap.first_id, gap.watched_until, e.id FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
              AND (last_id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                ) AS members (id)
              )) IS TRUE) AS gap
            STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id
            UNION ALL
            SELECT first_id, watched_until, last_id + 1 FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
              AND (last_id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                ) AS members (id)
              )) IS TRUE
          ) AS bounds
        ) AS pairs
        WHERE id > previous_id + 1;
      END IF;
    END IF;

    IF v_oldest_new_at <= v_swept_at OR v_filled_from <> '[]' THEN
      -- Airflow's own rule may have delivered one already.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) INTO v_locked
      FROM (
        WITH seen AS (
          SELECT id, asset_id, timestamp FROM asset_event WHERE id > v_swept_id AND id <= v_new_id AND timestamp <= v_swept_at
          UNION ALL
          SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
            AND (last_id IN (
              SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
              ) AS members (id)
            )) IS TRUE) AS gap
          STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id
          WHERE gap.first_id <= v_swept_id
        ),
        broken AS (
          SELECT dag.dag_id
          FROM (
            SELECT dag_id FROM asset_link_mark
            WHERE event_at >= (SELECT MIN(timestamp) FROM seen) OR alias_event_id >= (SELECT MIN(id) FROM seen)
          ) AS mark
          STRAIGHT_JOIN dag ON dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(mark.dag_id))
          WHERE dag.is_stale OR dag.has_import_errors
        )
        SELECT DISTINCT reached.dag_id, reached.id, reached.timestamp
        FROM (
          SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
          UNION ALL
          SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name'
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri'
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias'
          FROM seen AS e
          STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
          STRAIGHT_JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
          UNION ALL
          SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'former asset'
          FROM broken
          STRAIGHT_JOIN asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
          CROSS JOIN JSON_TABLE(its_mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
          STRAIGHT_JOIN seen AS e ON e.asset_id = listed.value
          UNION ALL
          SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'alias'
          FROM broken
          STRAIGHT_JOIN dag ON dag.dag_id = broken.dag_id
          CROSS JOIN JSON_TABLE(JSON_EXTRACT(dag.asset_expression, '$**.name'), '$[*]' COLUMNS (value JSON PATH '$', place FOR ORDINALITY)) AS listed
          STRAIGHT_JOIN asset_alias ON asset_alias.name = JSON_UNQUOTE(listed.value)
          STRAIGHT_JOIN seen AS e
            ON (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = asset_alias.id AND event_id = e.id) = 1
          WHERE (SELECT 1 FROM asset WHERE name = asset_alias.name LIMIT 1) IS NULL
        ) AS reached
        STRAIGHT_JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
        WHERE reached.timestamp > mark.since AND CASE
          WHEN reached.kind = 'alias' AND reached.id > mark.alias_event_id THEN FALSE
          WHEN reached.kind <> 'alias' AND (reached.timestamp, reached.id) > (mark.event_at, mark.event_id) THEN FALSE
          ELSE CASE reached.kind
            WHEN 'asset' THEN ((SELECT NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT TRUE)
            WHEN 'alias' THEN ((SELECT NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT TRUE)
            WHEN 'name' THEN ((SELECT NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT TRUE)
            WHEN 'uri' THEN ((SELECT NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT TRUE)
            ELSE TRUE
          END
            AND (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = mark.dag_id AND noted.event_at = reached.timestamp AND noted.event_id = reached.id) IS NULL
        END
      ) AS chosen
      STRAIGHT_JOIN asset_link_exception AS noted FORCE INDEX (PRIMARY)
        ON noted.dag_id = chosen.dag_id AND noted.event_at = chosen.timestamp AND noted.event_id = chosen.id
      FOR UPDATE OF noted NOWAIT;
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, CASE WHEN ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = chosen.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = chosen.dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) THEN 'delivered' ELSE 'owed' END, NULL
      FROM (
        WITH seen AS (
          SELECT id, asset_id, timestamp FROM asset_event WHERE id > v_swept_id AND id <= v_new_id AND timestamp <= v_swept_at
          UNION ALL
          SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
            AND (last_id IN (
              SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
              ) AS members (id)
            )) IS TRUE) AS gap
          STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id
          WHERE gap.first_id <= v_swept_id
        ),
        broken AS (
          SELECT dag.dag_id
          FROM (
            SELECT dag_id FROM asset_link_mark
            WHERE event_at >= (SELECT MIN(timestamp) FROM seen) OR alias_event_id >= (SELECT MIN(id) FROM seen)
          ) AS mark
          STRAIGHT_JOIN dag ON dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(mark.dag_id))
          WHERE dag.is_stale OR dag.has_import_errors
        )
        SELECT DISTINCT reached.dag_id, reached.id, reached.timestamp
        FROM (
          SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
          UNION ALL
          SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name'
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri'
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias'
          FROM seen AS e
          STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
          STRAIGHT_JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
          UNION ALL
          SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'former asset'
          FROM broken
          STRAIGHT_JOIN asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
          CROSS JOIN JSON_TABLE(its_mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
          STRAIGHT_JOIN seen AS e ON e.asset_id = listed.value
          UNION ALL
          SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'alias'
          FROM broken
          STRAIGHT_JOIN dag ON dag.dag_id = broken.dag_id
          CROSS JOIN JSON_TABLE(JSON_EXTRACT(dag.asset_expression, '$**.name'), '$[*]' COLUMNS (value JSON PATH '$', place FOR ORDINALITY)) AS listed
          STRAIGHT_JOIN asset_alias ON asset_alias.name = JSON_UNQUOTE(listed.value)
          STRAIGHT_JOIN seen AS e
            ON (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = asset_alias.id AND event_id = e.id) = 1
          WHERE (SELECT 1 FROM asset WHERE name = asset_alias.name LIMIT 1) IS NULL
        ) AS reached
        STRAIGHT_JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
        WHERE reached.timestamp > mark.since AND CASE
          WHEN reached.kind = 'alias' AND reached.id > mark.alias_event_id THEN FALSE
          WHEN reached.kind <> 'alias' AND (reached.timestamp, reached.id) > (mark.event_at, mark.event_id) THEN FALSE
          ELSE CASE reached.kind
            WHEN 'asset' THEN ((SELECT NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT TRUE)
            WHEN 'alias' THEN ((SELECT NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT TRUE)
            WHEN 'name' THEN ((SELECT NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT TRUE)
            WHEN 'uri' THEN ((SELECT NOT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT TRUE)
            ELSE TRUE
          END
            AND (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = mark.dag_id AND noted.event_at = reached.timestamp AND noted.event_id = reached.id) IS NULL
        END
      ) AS chosen
      ON DUPLICATE KEY UPDATE asset_link_exception.state = asset_link_exception.state;
    END IF;

    IF v_gives_back AND (v_new_id > v_swept_id OR v_filled_from <> '[]') THEN
      -- A producer that finds a queue row writes none, and a run may then take that row without its event.
      -- The last event of each source stands for the others, since one row brings them all.
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_unqueued (dag_id, event_id)
      WITH seen AS (
        SELECT e.id, e.asset_id, e.timestamp
        FROM (
          SELECT DISTINCT MAX(fresh.id) AS id
          FROM (
            SELECT id, asset_id, timestamp FROM asset_event WHERE id > v_swept_id AND id <= v_new_id AND TRUE
            UNION ALL
            SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
              AND (last_id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                ) AS members (id)
              )) IS TRUE) AS gap
            STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id
            WHERE gap.first_id <= v_swept_id
          ) AS fresh
          GROUP BY fresh.asset_id, (SELECT MIN(alias_id + 0) FROM asset_alias_asset_event WHERE event_id = fresh.id),
            (SELECT source_dag_id FROM asset_event WHERE id = fresh.id)
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      )
      SELECT DISTINCT reached.dag_id, reached.id
      FROM (
        SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind
        FROM seen AS e
        STRAIGHT_JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
        UNION ALL
        SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name'
        FROM seen AS e
        STRAIGHT_JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
        UNION ALL
        SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri'
        FROM seen AS e
        STRAIGHT_JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
        UNION ALL
        SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias'
        FROM seen AS e
        STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
        STRAIGHT_JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
      ) AS reached
      STRAIGHT_JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
      WHERE CASE WHEN reached.timestamp <= GREATEST(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at)) - INTERVAL (-300) SECOND
        AND (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = reached.asset_id AND target_dag_id = reached.dag_id LIMIT 1) IS NULL
      THEN
        (reached.timestamp <= GREATEST(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at)) OR (SELECT is_paused FROM dag WHERE dag_id = reached.dag_id) IS NOT TRUE)
        AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = reached.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NULL
      END
      ON DUPLICATE KEY UPDATE asset_link_unqueued.event_id = asset_link_unqueued.event_id;
    END IF;

    IF v_has_gaps THEN
      IF v_filled_from <> '[]' THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
          AND (last_id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
            ) AS members (id)
          )) IS TRUE FOR UPDATE NOWAIT;
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ NO_MERGE(unlocked) SET_VAR(time_zone = '+00:00') */ doomed
        FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
          AND (last_id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
            ) AS members (id)
          )) IS TRUE FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_gap AS doomed FORCE INDEX (PRIMARY) USING (first_id, last_id);
      END IF;
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ NO_MERGE(unlocked) SET_VAR(time_zone = '+00:00') */ doomed
      FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= v_page_from AND first_id < v_gaps_below AND watched_until < v_now FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_gap AS doomed FORCE INDEX (PRIMARY) USING (first_id, last_id);
      UPDATE asset_link_progress SET gaps_below = v_page_from WHERE gaps_below <> v_page_from;
    END IF;

    IF v_new_id > v_swept_id THEN
      IF v_is_after_a_stop THEN
        -- No mark moved meanwhile, and what is older than the lookback has committed. So the sweep need not see it.
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ GREATEST(id, v_new_id), GREATEST(timestamp, COALESCE(v_newest_new_at, timestamp))
        FROM asset_event
        WHERE timestamp < v_now - INTERVAL p_lookback_seconds SECOND
        ORDER BY id DESC
        LIMIT 1
        INTO v_new_id, v_newest_new_at;
      END IF;

      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_progress
      SET swept_id = v_new_id, swept_id_at = (SELECT timestamp FROM asset_event WHERE id = v_new_id),
        swept_at = GREATEST(COALESCE(swept_at, v_newest_new_at), COALESCE(v_newest_new_at, swept_at))
      WHERE id = 1;
    END IF;
  END IF;
END$$
DELIMITER ;
