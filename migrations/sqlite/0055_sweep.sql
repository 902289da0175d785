-- Made from sql/routines/maintain/sweep.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_sweep';

-- Looks at up to most_events events that have become visible, and watches the gaps in their ids for lookback_seconds at least.
-- It does nothing while another transaction sweeps. The routines that link, record and tend call it. It returns nothing.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_sweep', 1,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_sweep', 2,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_sweep', 3,
'SELECT ''AL002'' AS error_code, ''AL002: most_events must be an integer'' AS error_message WHERE (:most_events = CAST(:most_events AS INTEGER)) IS NOT TRUE'),

('asset_link_sweep', 4,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v8a9f12 (one INTEGER PRIMARY KEY, v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below, v_if_1, v_has_lost_its_place, v_highest_id, v_has_gaps, v_default_rule_is_active, v_new_id, v_filled_from, v_filled_to, v_if_2, v_new_events, v_oldest_new_at, v_if_3, v_page_from, v_watch_for_pauses_is_watching, v_watch_for_pauses_has_watched)'),

('asset_link_sweep', 5,
'REPLACE INTO asset_link_v8a9f12 (one) VALUES (1)'),

('asset_link_sweep', 6,
'UPDATE asset_link_v8a9f12 SET (v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below) = (SELECT swept_id, swept_id_at, swept_at, gaps_below
FROM asset_link_progress)'),

('asset_link_sweep', 7,
'UPDATE asset_link_v8a9f12 SET (v_if_1) = (SELECT ((SELECT v_swept_id FROM asset_link_v8a9f12) IS NULL) IS TRUE)'),

('asset_link_sweep', 8,
'INSERT INTO asset_link_progress (id, swept_id, gaps_below, pruned_below)
SELECT new_row.* FROM (
  SELECT 1, max(COALESCE((SELECT MAX(id) FROM asset_event), 0) - 10000, 0), 0, 0
  WHERE NOT EXISTS (SELECT 1 FROM asset_link_progress)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v8a9f12)
  ON CONFLICT DO NOTHING'),

('asset_link_sweep', 9,
'UPDATE asset_link_v8a9f12 SET (v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below) = (SELECT swept_id, swept_id_at, swept_at, gaps_below
  FROM asset_link_progress) WHERE v_if_1'),

('asset_link_sweep', 10,
'UPDATE asset_link_v8a9f12 SET (v_if_1) = (SELECT ((SELECT v_swept_id FROM asset_link_v8a9f12) IS NOT NULL) IS TRUE)'),

('asset_link_sweep', 11,
'UPDATE asset_link_v8a9f12 SET (v_has_lost_its_place, v_highest_id, v_has_gaps, v_default_rule_is_active, v_new_id, v_filled_from, v_filled_to) = (SELECT (SELECT v_swept_id_at FROM asset_link_v8a9f12) IS NOT NULL AND ((SELECT timestamp FROM asset_event WHERE id = (SELECT v_swept_id FROM asset_link_v8a9f12)) = (SELECT v_swept_id_at FROM asset_link_v8a9f12)) IS NOT TRUE,
    (SELECT MAX(id) FROM asset_event), EXISTS (SELECT 1 FROM asset_link_gap), EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = ''unconsumed''), (SELECT v_swept_id FROM asset_link_v8a9f12), ''[]'', ''[]'') WHERE v_if_1'),

('asset_link_sweep', 12,
'UPDATE asset_link_v8a9f12 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v8a9f12) AND ((SELECT v_has_lost_its_place FROM asset_link_v8a9f12)) IS TRUE)'),

('asset_link_sweep', 13,
'UPDATE asset_link_v8a9f12 SET (v_swept_id) = (SELECT COALESCE((
      SELECT e.id FROM asset_event AS e
      WHERE e.id < (SELECT v_swept_id FROM asset_link_v8a9f12) AND CASE WHEN e.timestamp > (SELECT v_swept_at FROM asset_link_v8a9f12) THEN FALSE
        ELSE (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id LIMIT 1) IS NULL END
      ORDER BY e.id DESC
      LIMIT 1
    ), 0)) WHERE v_if_2'),

('asset_link_sweep', 14,
'UPDATE asset_link_mark SET alias_event_id = (SELECT v_swept_id FROM asset_link_v8a9f12)
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE alias_event_id > (SELECT v_swept_id FROM asset_link_v8a9f12) LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))'),

('asset_link_sweep', 15,
'UPDATE asset_link_pause SET last_id = (SELECT v_swept_id FROM asset_link_v8a9f12)
WHERE (dag_id, after_at) IN (SELECT dag_id, after_at FROM asset_link_pause WHERE last_id > (SELECT v_swept_id FROM asset_link_v8a9f12) LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))'),

('asset_link_sweep', 16,
'DELETE FROM asset_link_gap
WHERE (first_id, last_id) IN (SELECT first_id, last_id FROM asset_link_gap WHERE first_id > (SELECT v_swept_id FROM asset_link_v8a9f12) LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))'),

('asset_link_sweep', 17,
'DELETE FROM asset_link_seen_pause
WHERE (dag_id, first_id) IN (SELECT dag_id, first_id FROM asset_link_seen_pause WHERE last_id > (SELECT v_swept_id FROM asset_link_v8a9f12) OR dag_id = '''' LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))'),

('asset_link_sweep', 18,
'DELETE FROM asset_link_unqueued
WHERE (dag_id, event_id) IN (SELECT dag_id, event_id FROM asset_link_unqueued WHERE event_id > (SELECT v_swept_id FROM asset_link_v8a9f12) LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))'),

('asset_link_sweep', 19,
'UPDATE asset_link_failed_run
    SET event_ids = (
      SELECT json_group_array(listed.value)
      FROM (SELECT 1 AS one) AS one
      CROSS JOIN json_each(asset_link_failed_run.event_ids) AS listed
      WHERE listed.value <= (SELECT v_swept_id FROM asset_link_v8a9f12) OR (
        SELECT e.timestamp <= asset_link_failed_run.failed_at
          OR (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = asset_link_failed_run.dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NOT NULL
        FROM asset_event AS e WHERE e.id = listed.value
      )
    )
   
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id > (SELECT v_swept_id FROM asset_link_v8a9f12) LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))'),

('asset_link_sweep', 20,
'DELETE FROM asset_link_failed_run
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id > (SELECT v_swept_id FROM asset_link_v8a9f12) AND event_ids = ''[]'' LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))'),

('asset_link_sweep', 21,
'UPDATE asset_link_v8a9f12 SET (v_new_id) = (SELECT (SELECT v_swept_id FROM asset_link_v8a9f12)) WHERE v_if_2'),

('asset_link_sweep', 22,
'UPDATE asset_link_v8a9f12 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v8a9f12) AND ((SELECT v_highest_id FROM asset_link_v8a9f12) > (SELECT v_swept_id FROM asset_link_v8a9f12)) IS TRUE)'),

('asset_link_sweep', 23,
'UPDATE asset_link_v8a9f12 SET (v_new_events, v_new_id, v_oldest_new_at) = (SELECT COUNT(*), COALESCE(MAX(id), (SELECT v_swept_id FROM asset_link_v8a9f12)), MIN(timestamp)
    FROM (SELECT id, timestamp FROM asset_event WHERE id > (SELECT v_swept_id FROM asset_link_v8a9f12) ORDER BY id LIMIT CAST(:most_events AS INTEGER)) AS unswept) WHERE v_if_2'),

('asset_link_sweep', 24,
'UPDATE asset_link_v8a9f12 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v8a9f12) AND ((SELECT v_new_events FROM asset_link_v8a9f12) < (SELECT v_new_id FROM asset_link_v8a9f12) - (SELECT v_swept_id FROM asset_link_v8a9f12)) IS TRUE)'),

('asset_link_sweep', 25,
'INSERT INTO asset_link_gap (first_id, last_id, watched_until)
SELECT new_row.* FROM (
      SELECT (SELECT v_swept_id FROM asset_link_v8a9f12) + 1, (SELECT v_new_id FROM asset_link_v8a9f12), min((
        SELECT datetime(substr(previous, 1, 19), -(-CAST(:lookback_seconds AS INTEGER)) || '' seconds'') || substr(previous, 20)
        FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
      ), ''9999-12-31 23:59:59.999999'')
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v8a9f12)'),

('asset_link_sweep', 26,
'UPDATE asset_link_v8a9f12 SET (v_has_gaps) = (SELECT TRUE) WHERE v_if_3'),

('asset_link_sweep', 27,
'UPDATE asset_link_v8a9f12 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v8a9f12) AND ((SELECT v_has_gaps FROM asset_link_v8a9f12)) IS TRUE)'),

('asset_link_sweep', 28,
'UPDATE asset_link_v8a9f12 SET (v_page_from) = (SELECT COALESCE((SELECT first_id FROM asset_link_gap WHERE first_id < COALESCE(NULLIF((SELECT v_gaps_below FROM asset_link_v8a9f12), 0), 9223372036854775807) ORDER BY first_id DESC LIMIT 1 OFFSET 499), 0)) WHERE v_if_2'),

('asset_link_sweep', 29,
'UPDATE asset_link_v8a9f12 SET (v_filled_from, v_filled_to) = (SELECT json_group_array(first_id), json_group_array(last_id)
    FROM (
      SELECT DISTINCT gap.first_id, gap.last_id
      FROM (
        SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= (SELECT v_page_from FROM asset_link_v8a9f12) AND first_id < COALESCE(NULLIF((SELECT v_gaps_below FROM asset_link_v8a9f12), 0), 9223372036854775807)
        UNION
        SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 100) AS newest
      ) AS gap
      CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
    ) AS filled) WHERE v_if_2'),

('asset_link_sweep', 30,
'UPDATE asset_link_v8a9f12 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v8a9f12) AND ((SELECT v_filled_from FROM asset_link_v8a9f12) <> ''[]'') IS TRUE)'),

('asset_link_sweep', 31,
'INSERT INTO asset_link_gap (first_id, last_id, watched_until)
SELECT new_row.* FROM (
      SELECT previous_id + 1, id - 1, watched_until
      FROM (
        SELECT id, watched_until, COALESCE(LAG(id) OVER (PARTITION BY first_id ORDER BY id), first_id - 1) AS previous_id
        FROM (
          SELECT gap.first_id, gap.watched_until, e.id FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_filled_from FROM asset_link_v8a9f12)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_filled_to FROM asset_link_v8a9f12)) AS listed
            )) IS TRUE) AS gap
          CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
          UNION ALL
          SELECT first_id, watched_until, last_id + 1 FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_filled_from FROM asset_link_v8a9f12)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_filled_to FROM asset_link_v8a9f12)) AS listed
            )) IS TRUE
        ) AS bounds
      ) AS pairs
      WHERE id > previous_id + 1
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v8a9f12)'),

('asset_link_sweep', 32,
'UPDATE asset_link_v8a9f12 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v8a9f12) AND ((SELECT v_oldest_new_at FROM asset_link_v8a9f12) <= (SELECT v_swept_at FROM asset_link_v8a9f12) OR (SELECT v_filled_from FROM asset_link_v8a9f12) <> ''[]'') IS TRUE)'),

('asset_link_sweep', 33,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, CASE WHEN ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = chosen.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = chosen.dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) THEN ''delivered'' ELSE ''owed'' END, NULL
    FROM (
      WITH seen AS (
        SELECT id, asset_id, timestamp FROM asset_event WHERE id > (SELECT v_swept_id FROM asset_link_v8a9f12) AND id <= (SELECT v_new_id FROM asset_link_v8a9f12) AND timestamp <= (SELECT v_swept_at FROM asset_link_v8a9f12)
        UNION ALL
        SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_filled_from FROM asset_link_v8a9f12)) AS listed)
          AND (last_id IN (
            SELECT listed.value AS id FROM json_each((SELECT v_filled_to FROM asset_link_v8a9f12)) AS listed
          )) IS TRUE) AS gap
        CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
        WHERE gap.first_id <= (SELECT v_swept_id FROM asset_link_v8a9f12)
      ),
-- A Dag has no schedule rows while its file is broken or missing. Its mark still lists its assets, and its condition names its aliases.
      broken AS (
        SELECT dag.dag_id
        FROM (
          SELECT dag_id FROM asset_link_mark
          WHERE event_at >= (SELECT MIN(timestamp) FROM seen) OR alias_event_id >= (SELECT MIN(id) FROM seen)
        ) AS mark
        CROSS JOIN dag ON dag.dag_id = mark.dag_id
        WHERE dag.is_stale OR dag.has_import_errors
      )
      SELECT DISTINCT reached.dag_id, reached.id, reached.timestamp
      FROM (
        SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, ''asset'' AS kind, direct.created_at AS subscribed_at
        FROM seen AS e
        CROSS JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
        UNION ALL
        SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, ''name'', by_name.created_at
        FROM seen AS e
        CROSS JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
        UNION ALL
        SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, ''uri'', by_uri.created_at
        FROM seen AS e
        CROSS JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
        UNION ALL
        SELECT through.dag_id, e.id, e.asset_id, e.timestamp, ''alias'', through.created_at
        FROM seen AS e
        CROSS JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
        CROSS JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
        UNION ALL
        SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, ''former asset'', NULL
        FROM broken
        CROSS JOIN asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
        CROSS JOIN json_each(its_mark.asset_ids) AS listed
        CROSS JOIN seen AS e ON e.asset_id = listed.value
        UNION ALL
        SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, ''alias'', NULL
        FROM broken
        CROSS JOIN dag ON dag.dag_id = broken.dag_id
        CROSS JOIN json_tree(dag.asset_expression) AS listed ON listed.key = ''name''
        CROSS JOIN asset_alias ON asset_alias.name = listed.value
        CROSS JOIN seen AS e
          ON (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = asset_alias.id AND event_id = e.id) = 1
        WHERE (SELECT 1 FROM asset WHERE name = asset_alias.name LIMIT 1) IS NULL
      ) AS reached
      CROSS JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
      WHERE reached.timestamp > mark.since AND CASE
        WHEN reached.kind = ''alias'' AND reached.id > mark.alias_event_id THEN FALSE
        WHEN reached.kind <> ''alias'' AND (reached.timestamp, reached.id) > (mark.event_at, mark.event_id) THEN FALSE
        ELSE CASE reached.kind
          WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
          WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
          WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
          WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
          ELSE TRUE
        END
          AND (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = mark.dag_id AND noted.event_at = +reached.timestamp AND noted.event_id = reached.id) IS NULL
      END
    ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12)
    ON CONFLICT DO NOTHING'),

('asset_link_sweep', 34,
'UPDATE asset_link_v8a9f12 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v8a9f12) AND ((SELECT v_default_rule_is_active FROM asset_link_v8a9f12) AND ((SELECT v_new_id FROM asset_link_v8a9f12) > (SELECT v_swept_id FROM asset_link_v8a9f12) OR (SELECT v_filled_from FROM asset_link_v8a9f12) <> ''[]'')) IS TRUE)'),

('asset_link_sweep', 35,
'INSERT INTO asset_link_unqueued (dag_id, event_id)
SELECT new_row.* FROM (
    WITH seen AS (
      SELECT e.id, e.asset_id, e.timestamp
      FROM (
        SELECT MAX(id) AS id
        FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN (SELECT v_swept_id FROM asset_link_v8a9f12) + 1 AND (SELECT v_new_id FROM asset_link_v8a9f12) ORDER BY id LIMIT 9223372036854775807) AS fresh
        GROUP BY asset_id, source_dag_id
        UNION
        SELECT MAX(e.id)
        FROM (SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN (SELECT v_swept_id FROM asset_link_v8a9f12) + 1 AND (SELECT v_new_id FROM asset_link_v8a9f12) ORDER BY event_id LIMIT -1) AS emitted
        CROSS JOIN asset_event AS e ON e.id = emitted.event_id
        GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)

      ) AS wanted
      CROSS JOIN asset_event AS e ON e.id = wanted.id
      UNION ALL
      SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_filled_from FROM asset_link_v8a9f12)) AS listed)
        AND (last_id IN (
          SELECT listed.value AS id FROM json_each((SELECT v_filled_to FROM asset_link_v8a9f12)) AS listed
        )) IS TRUE) AS gap
      CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
      WHERE gap.first_id <= (SELECT v_swept_id FROM asset_link_v8a9f12)
    )
    SELECT DISTINCT reached.dag_id, reached.id
    FROM (
      SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, ''asset'' AS kind, direct.created_at AS subscribed_at
      FROM seen AS e
      CROSS JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
      UNION ALL
      SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, ''name'', by_name.created_at
      FROM seen AS e
      CROSS JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
      UNION ALL
      SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, ''uri'', by_uri.created_at
      FROM seen AS e
      CROSS JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
      UNION ALL
      SELECT through.dag_id, e.id, e.asset_id, e.timestamp, ''alias'', through.created_at
      FROM seen AS e
      CROSS JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
      CROSS JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
    ) AS reached
    CROSS JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
    WHERE CASE WHEN reached.timestamp <= (
      SELECT datetime(substr(previous, 1, 19), -(-300) || '' seconds'') || substr(previous, 20)
      FROM (SELECT max(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at)) AS previous)
    )
      AND (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = reached.asset_id AND target_dag_id = reached.dag_id LIMIT 1) IS NULL
    THEN
      (reached.timestamp <= max(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at)) OR (SELECT is_paused FROM dag WHERE dag_id = reached.dag_id) IS NOT TRUE)
      AND (
        SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = reached.id)
        FROM (SELECT NULL AS partition_key) AS earlier_release
      ) IS NULL
    END
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12)
    ON CONFLICT DO NOTHING'),

('asset_link_sweep', 36,
'UPDATE asset_link_v8a9f12 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v8a9f12) AND ((SELECT v_new_id FROM asset_link_v8a9f12) > (SELECT v_swept_id FROM asset_link_v8a9f12) OR (SELECT v_filled_from FROM asset_link_v8a9f12) <> ''[]'') IS TRUE)'),

('asset_link_sweep', 37,
'UPDATE asset_link_v8a9f12 SET (v_watch_for_pauses_is_watching, v_watch_for_pauses_has_watched) = (SELECT EXISTS (
      SELECT 1 FROM asset_link_scheduler WHERE rule = ''queue'' AND noted_at > (
        SELECT datetime(substr(previous, 1, 19), -60 || '' seconds'') || substr(previous, 20)
        FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
      )
    ), (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '''' AND first_id = 0) IS NOT NULL) WHERE v_if_2'),

('asset_link_sweep', 38,
'UPDATE asset_link_v8a9f12 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v8a9f12) AND ((SELECT v_watch_for_pauses_is_watching FROM asset_link_v8a9f12) <> (SELECT v_watch_for_pauses_has_watched FROM asset_link_v8a9f12)) IS TRUE)'),

('asset_link_sweep', 39,
'INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
SELECT new_row.* FROM (
      SELECT '''', 0, CASE WHEN (SELECT v_watch_for_pauses_is_watching FROM asset_link_v8a9f12) THEN (SELECT v_swept_id FROM asset_link_v8a9f12) ELSE (SELECT v_highest_id FROM asset_link_v8a9f12) END
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v8a9f12)
      ON CONFLICT DO UPDATE SET last_id = (SELECT v_highest_id FROM asset_link_v8a9f12)'),

('asset_link_sweep', 40,
'UPDATE asset_link_v8a9f12 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v8a9f12) AND ((SELECT v_watch_for_pauses_is_watching FROM asset_link_v8a9f12)) IS TRUE)'),

('asset_link_sweep', 41,
'INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
SELECT new_row.* FROM (
      WITH seen AS (SELECT e.id, e.asset_id, e.timestamp
          FROM (
            SELECT MAX(id) AS id
            FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN (SELECT v_swept_id FROM asset_link_v8a9f12) + 1 AND (SELECT v_new_id FROM asset_link_v8a9f12) ORDER BY id LIMIT 9223372036854775807) AS fresh
            GROUP BY asset_id, source_dag_id
            UNION
            SELECT MAX(e.id)
            FROM (SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN (SELECT v_swept_id FROM asset_link_v8a9f12) + 1 AND (SELECT v_new_id FROM asset_link_v8a9f12) ORDER BY event_id LIMIT -1) AS emitted
            CROSS JOIN asset_event AS e ON e.id = emitted.event_id
            GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
            UNION
            SELECT id FROM asset_event WHERE id > max((SELECT v_swept_id FROM asset_link_v8a9f12), (SELECT v_new_id FROM asset_link_v8a9f12) - 20) AND id <= (SELECT v_new_id FROM asset_link_v8a9f12)
          ) AS wanted
          CROSS JOIN asset_event AS e ON e.id = wanted.id
          UNION ALL
          SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_filled_from FROM asset_link_v8a9f12)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_filled_to FROM asset_link_v8a9f12)) AS listed
            )) IS TRUE) AS gap
          CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
          WHERE gap.first_id <= (SELECT v_swept_id FROM asset_link_v8a9f12))
      SELECT e.dag_id, min(MIN(e.id), (SELECT v_swept_id FROM asset_link_v8a9f12) + 1), 9223372036854775807
      FROM (SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, ''asset'' AS kind, direct.created_at AS subscribed_at
          FROM seen AS e
          CROSS JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
          UNION ALL
          SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, ''name'', by_name.created_at
          FROM seen AS e
          CROSS JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, ''uri'', by_uri.created_at
          FROM seen AS e
          CROSS JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT through.dag_id, e.id, e.asset_id, e.timestamp, ''alias'', through.created_at
          FROM seen AS e
          CROSS JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
          CROSS JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id) AS e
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
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v8a9f12)
      ON CONFLICT DO NOTHING'),

('asset_link_sweep', 42,
'UPDATE asset_link_v8a9f12 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v8a9f12) AND ((SELECT v_filled_from FROM asset_link_v8a9f12) <> ''[]'') IS TRUE)'),

('asset_link_sweep', 43,
'DELETE FROM asset_link_gap
WHERE (first_id, last_id) IN (SELECT first_id, last_id FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_filled_from FROM asset_link_v8a9f12)) AS listed)
      AND (last_id IN (
        SELECT listed.value AS id FROM json_each((SELECT v_filled_to FROM asset_link_v8a9f12)) AS listed
      )) IS TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))'),

('asset_link_sweep', 44,
'UPDATE asset_link_v8a9f12 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v8a9f12) AND ((SELECT v_new_id FROM asset_link_v8a9f12) > (SELECT v_swept_id FROM asset_link_v8a9f12) OR (SELECT v_has_lost_its_place FROM asset_link_v8a9f12) OR (SELECT v_page_from FROM asset_link_v8a9f12) <> (SELECT v_gaps_below FROM asset_link_v8a9f12)) IS TRUE)'),

('asset_link_sweep', 45,
'UPDATE asset_link_progress
    SET swept_id = (SELECT v_new_id FROM asset_link_v8a9f12), swept_id_at = (SELECT timestamp FROM asset_event WHERE id = (SELECT v_new_id FROM asset_link_v8a9f12)), gaps_below = COALESCE((SELECT v_page_from FROM asset_link_v8a9f12), 0)
   
WHERE (id) IN (SELECT id FROM asset_link_progress WHERE id = 1 LIMIT -(SELECT v_if_2 FROM asset_link_v8a9f12))');
