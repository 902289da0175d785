-- Made from sql/routines/maintain/sweep.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_sweep() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_sweep$$
CREATE PROCEDURE asset_link_sweep(
  p_lookback_seconds BIGINT,
  p_most_events BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_swept_at DATETIME(6);
  DECLARE v_swept_id_at DATETIME(6);
  DECLARE v_oldest_new_at DATETIME(6);
  DECLARE v_swept_id BIGINT;
  DECLARE v_gaps_below BIGINT;
  DECLARE v_highest_id BIGINT;
  DECLARE v_new_events BIGINT;
  DECLARE v_new_id BIGINT;
  DECLARE v_page_from BIGINT;
  DECLARE v_has_lost_its_place BOOLEAN;
  DECLARE v_has_gaps BOOLEAN;
  DECLARE v_default_rule_is_active BOOLEAN;
  DECLARE v_filled_from LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_filled_to LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_watch_for_pauses_is_watching BOOLEAN;
  DECLARE v_watch_for_pauses_has_watched BOOLEAN;

  IF p_lookback_seconds IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  IF p_most_events IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: most_events must be an integer';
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

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ swept_id, swept_id_at, swept_at, gaps_below
    FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;
    IF v_swept_id IS NULL THEN
      -- The first sweep starts a little way back, where a producer may still be at work.
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_progress (id, swept_id, gaps_below, pruned_below)
      SELECT 1, GREATEST(COALESCE((SELECT MAX(id) FROM asset_event), 0) - 10000, 0), 0, 0
      WHERE NOT EXISTS (SELECT 1 FROM asset_link_progress)
      ON DUPLICATE KEY UPDATE asset_link_progress.id = asset_link_progress.id;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ swept_id, swept_id_at, swept_at, gaps_below
      FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;
    END IF;

    IF v_swept_id IS NOT NULL THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ v_swept_id_at IS NOT NULL AND ((SELECT timestamp FROM asset_event WHERE id = v_swept_id) = v_swept_id_at) IS NOT TRUE,
        (SELECT MAX(id) FROM asset_event), EXISTS (SELECT 1 FROM asset_link_gap), EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'unconsumed'), v_swept_id, '[]', '[]'
      INTO v_has_lost_its_place, v_highest_id, v_has_gaps, v_default_rule_is_active, v_new_id, v_filled_from, v_filled_to;
      IF v_has_lost_its_place THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE((
          SELECT e.id FROM asset_event AS e
          WHERE e.id < v_swept_id AND CASE WHEN e.timestamp > v_swept_at THEN FALSE
            ELSE (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id LIMIT 1) IS NULL END
          ORDER BY e.id DESC
          LIMIT 1
        ), 0)
        INTO v_swept_id;

        BEGIN
          DECLARE v_locked BIGINT;
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked FROM asset_link_mark WHERE alias_event_id > v_swept_id FOR UPDATE NOWAIT;
        END;
        BEGIN
          DECLARE v_locked BIGINT;
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked FROM asset_link_pause WHERE last_id > v_swept_id FOR UPDATE NOWAIT;
        END;
        BEGIN
          DECLARE v_locked BIGINT;
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked FROM asset_link_gap WHERE first_id > v_swept_id FOR UPDATE NOWAIT;
        END;
        BEGIN
          DECLARE v_locked BIGINT;
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked FROM asset_link_failed_run WHERE last_event_id > v_swept_id FOR UPDATE NOWAIT;
        END;
        UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_mark SET alias_event_id = v_swept_id WHERE alias_event_id > v_swept_id;
        UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_pause SET last_id = v_swept_id WHERE last_id > v_swept_id;
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
        FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id > v_swept_id FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_gap AS doomed FORCE INDEX (PRIMARY) USING (first_id, last_id);
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
        FROM (SELECT dag_id, first_id FROM asset_link_seen_pause WHERE last_id > v_swept_id OR dag_id = '' FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_seen_pause AS doomed FORCE INDEX (PRIMARY) USING (dag_id, first_id);
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
        FROM (SELECT dag_id, event_id FROM asset_link_unqueued WHERE event_id > v_swept_id FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_unqueued AS doomed FORCE INDEX (PRIMARY) USING (dag_id, event_id);

        -- A failed run's note has only ids. It keeps those that still name its events.
        UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_failed_run
        SET event_ids = (
          SELECT COALESCE(CAST(JSON_ARRAYAGG(listed.value) AS CHAR CHARACTER SET utf8mb4), '[]')
          FROM (SELECT 1 AS one) AS one
          CROSS JOIN JSON_TABLE(asset_link_failed_run.event_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
          WHERE listed.value <= v_swept_id OR (
            SELECT e.timestamp <= asset_link_failed_run.failed_at
              OR (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = asset_link_failed_run.dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NOT NULL
            FROM asset_event AS e WHERE e.id = listed.value
          )
        )
        WHERE last_event_id > v_swept_id;
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
        FROM (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id > v_swept_id AND event_ids = '[]' FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_failed_run AS doomed FORCE INDEX (PRIMARY) USING (dag_id, run_id);
        SELECT v_swept_id INTO v_new_id;
      END IF;

      -- 1. Read the new events.
      IF v_highest_id > v_swept_id THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), COALESCE(MAX(id), v_swept_id), MIN(timestamp)
        FROM (SELECT id, timestamp FROM asset_event WHERE id > v_swept_id ORDER BY id LIMIT p_most_events) AS unswept
        INTO v_new_events, v_new_id, v_oldest_new_at;

        IF v_new_events < v_new_id - v_swept_id THEN
          -- All of them become one gap, which is then split like any other.
          INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_gap (first_id, last_id, watched_until)
          SELECT v_swept_id + 1, v_new_id, LEAST(UTC_TIMESTAMP(6) - INTERVAL (-p_lookback_seconds) SECOND, TIMESTAMP '2038-01-19 03:14:07.999999');
          SELECT TRUE INTO v_has_gaps;
        END IF;
      END IF;

      -- 2. Split the gaps in which events have appeared. A cluster that numbers rows in steps has a gap after every event,
      -- so each sweep looks at the newest, and a page of the others.
      IF v_has_gaps THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE((SELECT first_id FROM asset_link_gap WHERE first_id < COALESCE(NULLIF(v_gaps_below, 0), 9223372036854775807) ORDER BY first_id DESC LIMIT 1 OFFSET 499), 0)
        INTO v_page_from;
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(first_id) AS CHAR CHARACTER SET utf8mb4), '[]'), COALESCE(CAST(JSON_ARRAYAGG(last_id) AS CHAR CHARACTER SET utf8mb4), '[]')
        FROM (
          SELECT DISTINCT gap.first_id, gap.last_id
          FROM (
            SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= v_page_from AND first_id < COALESCE(NULLIF(v_gaps_below, 0), 9223372036854775807)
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

      -- 3. Note the events that are behind a mark as owed. Airflow's own rule may have delivered one already.
      IF v_oldest_new_at <= v_swept_at OR v_filled_from <> '[]' THEN
        BEGIN
          DECLARE v_locked BIGINT;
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
            -- A Dag has no schedule rows while its file is broken or missing. Its mark still lists its assets, and its condition names its aliases.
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
              SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind, direct.created_at AS subscribed_at
              FROM seen AS e
              STRAIGHT_JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
              UNION ALL
              SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name', by_name.created_at
              FROM seen AS e
              STRAIGHT_JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
              UNION ALL
              SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri', by_uri.created_at
              FROM seen AS e
              STRAIGHT_JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
              UNION ALL
              SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias', through.created_at
              FROM seen AS e
              STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
              STRAIGHT_JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
              UNION ALL
              SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'former asset', NULL
              FROM broken
              STRAIGHT_JOIN asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
              CROSS JOIN JSON_TABLE(its_mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
              STRAIGHT_JOIN seen AS e ON e.asset_id = listed.value
              UNION ALL
              SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'alias', NULL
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
                WHEN 'asset' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
                WHEN 'alias' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
                WHEN 'name' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
                WHEN 'uri' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
                ELSE TRUE
              END
                AND (SELECT state FROM asset_link_exception AS noted
                  WHERE noted.dag_id = mark.dag_id AND noted.event_at = reached.timestamp AND noted.event_id = reached.id) IS NULL
            END
          ) AS chosen
          STRAIGHT_JOIN asset_link_exception AS noted FORCE INDEX (PRIMARY)
            ON noted.dag_id = chosen.dag_id AND noted.event_at = chosen.timestamp AND noted.event_id = chosen.id
          FOR UPDATE OF noted NOWAIT;
        END;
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
          -- A Dag has no schedule rows while its file is broken or missing. Its mark still lists its assets, and its condition names its aliases.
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
            SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind, direct.created_at AS subscribed_at
            FROM seen AS e
            STRAIGHT_JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
            UNION ALL
            SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name', by_name.created_at
            FROM seen AS e
            STRAIGHT_JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
            UNION ALL
            SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri', by_uri.created_at
            FROM seen AS e
            STRAIGHT_JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
            UNION ALL
            SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias', through.created_at
            FROM seen AS e
            STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
            STRAIGHT_JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
            UNION ALL
            SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'former asset', NULL
            FROM broken
            STRAIGHT_JOIN asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
            CROSS JOIN JSON_TABLE(its_mark.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
            STRAIGHT_JOIN seen AS e ON e.asset_id = listed.value
            UNION ALL
            SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'alias', NULL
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
              WHEN 'asset' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
              WHEN 'alias' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
              WHEN 'name' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
              WHEN 'uri' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
              ELSE TRUE
            END
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = mark.dag_id AND noted.event_at = reached.timestamp AND noted.event_id = reached.id) IS NULL
          END
        ) AS chosen
        ON DUPLICATE KEY UPDATE asset_link_exception.state = asset_link_exception.state;
      END IF;

      -- 4. Note the events that lack a queue row. A producer that finds one writes none, and a run may then take that row
      -- without its event. The last new event of each source stands for the others, since one row brings them all.
      IF v_default_rule_is_active AND (v_new_id > v_swept_id OR v_filled_from <> '[]') THEN
        INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_unqueued (dag_id, event_id)
        WITH seen AS (
          SELECT e.id, e.asset_id, e.timestamp
          FROM (
            SELECT MAX(id) AS id
            FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN v_swept_id + 1 AND v_new_id ORDER BY id LIMIT 9223372036854775807) AS fresh
            GROUP BY asset_id, source_dag_id
            UNION
            SELECT MAX(e.id)
            FROM (SELECT /*+ INDEX(by_event idx_asset_alias_asset_event_event_id) */ alias_id, event_id
            FROM asset_alias_asset_event AS by_event WHERE event_id BETWEEN v_swept_id + 1 AND v_new_id LIMIT 9223372036854775807) AS emitted
            STRAIGHT_JOIN asset_event AS e ON e.id = emitted.event_id
            GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)

          ) AS wanted
          STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
          UNION ALL
          SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
            AND (last_id IN (
              SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
              ) AS members (id)
            )) IS TRUE) AS gap
          STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id
          WHERE gap.first_id <= v_swept_id
        )
        SELECT DISTINCT reached.dag_id, reached.id
        FROM (
          SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind, direct.created_at AS subscribed_at
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
          UNION ALL
          SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name', by_name.created_at
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri', by_uri.created_at
          FROM seen AS e
          STRAIGHT_JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias', through.created_at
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

      -- 5. Note pauses. The newest few events show one that began and ended since the last sweep.
      IF v_new_id > v_swept_id OR v_filled_from <> '[]' THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') */ EXISTS (
          SELECT 1 FROM asset_link_scheduler WHERE rule = 'queue' AND noted_at > UTC_TIMESTAMP(6) - INTERVAL 60 SECOND
        ), (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '' AND first_id = 0) IS NOT NULL
        INTO v_watch_for_pauses_is_watching, v_watch_for_pauses_has_watched;

        -- The watch starts, or the schedulers have been away while these events came.
        IF v_watch_for_pauses_is_watching <> v_watch_for_pauses_has_watched THEN
          BEGIN
            DECLARE v_locked BIGINT;
            SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked FROM asset_link_seen_pause WHERE dag_id = '' FOR UPDATE NOWAIT;
          END;
          INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_seen_pause (dag_id, first_id, last_id)
          SELECT '', 0, CASE WHEN v_watch_for_pauses_is_watching THEN v_swept_id ELSE v_highest_id END
          ON DUPLICATE KEY UPDATE last_id = v_highest_id;
        END IF;

        IF v_watch_for_pauses_is_watching THEN
          INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_seen_pause (dag_id, first_id, last_id)
          WITH seen AS (SELECT e.id, e.asset_id, e.timestamp
              FROM (
                SELECT MAX(id) AS id
                FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN v_swept_id + 1 AND v_new_id ORDER BY id LIMIT 9223372036854775807) AS fresh
                GROUP BY asset_id, source_dag_id
                UNION
                SELECT MAX(e.id)
                FROM (SELECT /*+ INDEX(by_event idx_asset_alias_asset_event_event_id) */ alias_id, event_id
                FROM asset_alias_asset_event AS by_event WHERE event_id BETWEEN v_swept_id + 1 AND v_new_id LIMIT 9223372036854775807) AS emitted
                STRAIGHT_JOIN asset_event AS e ON e.id = emitted.event_id
                GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
                UNION
                SELECT id FROM asset_event WHERE id > GREATEST(v_swept_id, v_new_id - 20) AND id <= v_new_id
              ) AS wanted
              STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
              UNION ALL
              SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
                AND (last_id IN (
                  SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                    SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                  ) AS members (id)
                )) IS TRUE) AS gap
              STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= gap.first_id AND e.id <= gap.last_id
              WHERE gap.first_id <= v_swept_id)
          SELECT e.dag_id, LEAST(MIN(e.id), v_swept_id + 1), 9223372036854775807
          FROM (SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind, direct.created_at AS subscribed_at
              FROM seen AS e
              STRAIGHT_JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
              UNION ALL
              SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name', by_name.created_at
              FROM seen AS e
              STRAIGHT_JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
              UNION ALL
              SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri', by_uri.created_at
              FROM seen AS e
              STRAIGHT_JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
              UNION ALL
              SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias', through.created_at
              FROM seen AS e
              STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
              STRAIGHT_JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id) AS e
          WHERE CASE
            WHEN (
              SELECT EXISTS (
                SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = e.dag_id AND asset_event_id = e.id
              )
              FROM (SELECT 0 AS asset_event_id) AS before_3_4
            ) THEN FALSE
            WHEN ((
              SELECT seen_pause.last_id FROM asset_link_seen_pause AS seen_pause
              WHERE seen_pause.dag_id = e.dag_id AND seen_pause.first_id <= e.id
              ORDER BY seen_pause.first_id DESC
              LIMIT 1
            ) >= e.id) IS TRUE THEN FALSE
            WHEN ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id = e.id
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = e.dag_id
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL) THEN FALSE
            ELSE e.timestamp > e.subscribed_at AND NOT ((
              SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = e.dag_id)
              FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
            ) IS TRUE) AND (
              SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULL AS partition_key) AS earlier_release
            ) IS NULL
          END
          GROUP BY e.dag_id
          ON DUPLICATE KEY UPDATE asset_link_seen_pause.last_id = asset_link_seen_pause.last_id;
        END IF;
      END IF;

      -- 6. Forget the gaps that have been split, and move on.
      IF v_filled_from <> '[]' THEN
        BEGIN
          DECLARE v_locked BIGINT;
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ SUM(1) INTO v_locked FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
            AND (last_id IN (
              SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
              ) AS members (id)
            )) IS TRUE FOR UPDATE NOWAIT;
        END;
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
        FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id IN (SELECT listed.id FROM JSON_TABLE(v_filled_from, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed)
          AND (last_id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT listed.id FROM JSON_TABLE(v_filled_to, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
            ) AS members (id)
          )) IS TRUE FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_gap AS doomed FORCE INDEX (PRIMARY) USING (first_id, last_id);
      END IF;
      IF v_new_id > v_swept_id OR v_has_lost_its_place OR v_page_from <> v_gaps_below THEN
        UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_progress
        SET swept_id = v_new_id, swept_id_at = (SELECT timestamp FROM asset_event WHERE id = v_new_id), gaps_below = COALESCE(v_page_from, 0)
        WHERE id = 1;
      END IF;
    END IF;
  END;
END$$
DELIMITER ;
