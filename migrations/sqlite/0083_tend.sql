-- Made from sql/routines/maintain/tend.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_tend';

-- A scheduler's round between its steps. It sweeps, notes the rule in use, gives one Dag back the queue rows that were
-- taken too soon, and names one run that Airflow has linked alone. Record that run, commit, and call again while there is more.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_tend', 1,
'SELECT ''AL002'' AS error_code, ''AL002: rule must be text'' AS error_message WHERE :rule IS NULL'),

('asset_link_tend', 2,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_tend', 3,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_tend', 4,
'SELECT ''AL002'' AS error_code, ''AL002: rule must be unconsumed, window, queue or stock'' AS error_message WHERE :rule NOT IN (''unconsumed'', ''window'', ''queue'', ''stock'')'),

('asset_link_tend', 5,
'UPDATE asset_link_progress SET id = id WHERE FALSE'),

('asset_link_tend', 6,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v4ca08e (one INTEGER PRIMARY KEY, v_try_to_sweep_sweep_swept_id, v_try_to_sweep_sweep_swept_id_at, v_try_to_sweep_sweep_swept_at, v_try_to_sweep_sweep_gaps_below, v_if_1, v_try_to_sweep_sweep_has_lost_its_place, v_try_to_sweep_sweep_highest_id, v_try_to_sweep_sweep_has_gaps, v_try_to_sweep_sweep_default_rule_is_active, v_try_to_sweep_sweep_new_id, v_try_to_sweep_sweep_filled_from, v_try_to_sweep_sweep_filled_to, v_if_2, v_try_to_sweep_sweep_new_events, v_try_to_sweep_sweep_oldest_new_at, v_if_3, v_try_to_sweep_sweep_page_from, v_try_to_sweep_sweep_watch_for_pauses_is_watching, v_try_to_sweep_sweep_watch_for_pauses_has_watched, v_swept_id, v_now, v_was_away, v_was_upgraded, v_has_unqueued, v_may_have_teams, v_queue_names_events, v_is_behind, v_highest_event_id, v_highest_run_id, v_checked_run_id, v_forget_gaps_closed_at, v_forget_gaps_last_gap_id, v_forget_gaps_empty, v_has_more_gaps, v_page_end, v_missed_run_id, v_run_to_record, v_dag_id, v_has_lost_its_schedule, v_ended_pause_id, v_has_rows_to_give, v_event_ids)'),

('asset_link_tend', 7,
'REPLACE INTO asset_link_v4ca08e (one) VALUES (1)'),

('asset_link_tend', 8,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_swept_id, v_try_to_sweep_sweep_swept_id_at, v_try_to_sweep_sweep_swept_at, v_try_to_sweep_sweep_gaps_below) = (SELECT swept_id, swept_id_at, swept_at, gaps_below
FROM asset_link_progress)'),

('asset_link_tend', 9,
'UPDATE asset_link_v4ca08e SET (v_if_1) = (SELECT ((SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) IS NULL) IS TRUE)'),

('asset_link_tend', 10,
'INSERT INTO asset_link_progress (id, swept_id, gaps_below, pruned_below)
SELECT new_row.* FROM (
  SELECT 1, max(COALESCE((SELECT MAX(id) FROM asset_event), 0) - 10000, 0), 0, 0
  WHERE NOT EXISTS (SELECT 1 FROM asset_link_progress)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e)
  ON CONFLICT DO NOTHING'),

('asset_link_tend', 11,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_swept_id, v_try_to_sweep_sweep_swept_id_at, v_try_to_sweep_sweep_swept_at, v_try_to_sweep_sweep_gaps_below) = (SELECT swept_id, swept_id_at, swept_at, gaps_below
  FROM asset_link_progress) WHERE v_if_1'),

('asset_link_tend', 12,
'UPDATE asset_link_v4ca08e SET (v_if_1) = (SELECT ((SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) IS NOT NULL) IS TRUE)'),

('asset_link_tend', 13,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_has_lost_its_place, v_try_to_sweep_sweep_highest_id, v_try_to_sweep_sweep_has_gaps, v_try_to_sweep_sweep_default_rule_is_active, v_try_to_sweep_sweep_new_id, v_try_to_sweep_sweep_filled_from, v_try_to_sweep_sweep_filled_to) = (SELECT (SELECT v_try_to_sweep_sweep_swept_id_at FROM asset_link_v4ca08e) IS NOT NULL AND ((SELECT timestamp FROM asset_event WHERE id = (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)) = (SELECT v_try_to_sweep_sweep_swept_id_at FROM asset_link_v4ca08e)) IS NOT TRUE,
    (SELECT MAX(id) FROM asset_event), EXISTS (SELECT 1 FROM asset_link_gap), EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = ''unconsumed''), (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e), ''[]'', ''[]'') WHERE v_if_1'),

('asset_link_tend', 14,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_has_lost_its_place FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 15,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_swept_id) = (SELECT COALESCE((
      SELECT e.id FROM asset_event AS e
      WHERE e.id < (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) AND CASE WHEN e.timestamp > (SELECT v_try_to_sweep_sweep_swept_at FROM asset_link_v4ca08e) THEN FALSE
        ELSE (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id LIMIT 1) IS NULL END
      ORDER BY e.id DESC
      LIMIT 1
    ), 0)) WHERE v_if_2'),

('asset_link_tend', 16,
'UPDATE asset_link_mark SET alias_event_id = (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE alias_event_id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 17,
'UPDATE asset_link_pause SET last_id = (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)
WHERE (dag_id, after_at) IN (SELECT dag_id, after_at FROM asset_link_pause WHERE last_id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 18,
'DELETE FROM asset_link_gap
WHERE (first_id, last_id) IN (SELECT first_id, last_id FROM asset_link_gap WHERE first_id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 19,
'DELETE FROM asset_link_seen_pause
WHERE (dag_id, first_id) IN (SELECT dag_id, first_id FROM asset_link_seen_pause WHERE last_id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) OR dag_id = '''' LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 20,
'DELETE FROM asset_link_unqueued
WHERE (dag_id, event_id) IN (SELECT dag_id, event_id FROM asset_link_unqueued WHERE event_id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 21,
'UPDATE asset_link_failed_run
    SET event_ids = (
      SELECT json_group_array(listed.value)
      FROM (SELECT 1 AS one) AS one
      CROSS JOIN json_each(asset_link_failed_run.event_ids) AS listed
      WHERE listed.value <= (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) OR (
        SELECT e.timestamp <= asset_link_failed_run.failed_at
          OR (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = asset_link_failed_run.dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NOT NULL
        FROM asset_event AS e WHERE e.id = listed.value
      )
    )
   
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 22,
'DELETE FROM asset_link_failed_run
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) AND event_ids = ''[]'' LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 23,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_new_id) = (SELECT (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)) WHERE v_if_2'),

('asset_link_tend', 24,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_highest_id FROM asset_link_v4ca08e) > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 25,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_new_events, v_try_to_sweep_sweep_new_id, v_try_to_sweep_sweep_oldest_new_at) = (SELECT COUNT(*), COALESCE(MAX(id), (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)), MIN(timestamp)
    FROM (SELECT id, timestamp FROM asset_event WHERE id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) ORDER BY id LIMIT 10000) AS unswept) WHERE v_if_2'),

('asset_link_tend', 26,
'UPDATE asset_link_v4ca08e SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_new_events FROM asset_link_v4ca08e) < (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) - (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 27,
'INSERT INTO asset_link_gap (first_id, last_id, watched_until)
SELECT new_row.* FROM (
      SELECT (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) + 1, (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e), min((
        SELECT datetime(substr(previous, 1, 19), -(-CAST(:lookback_seconds AS INTEGER)) || '' seconds'') || substr(previous, 20)
        FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
      ), ''9999-12-31 23:59:59.999999'')
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v4ca08e)'),

('asset_link_tend', 28,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_has_gaps) = (SELECT TRUE) WHERE v_if_3'),

('asset_link_tend', 29,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_has_gaps FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 30,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_page_from) = (SELECT COALESCE((SELECT first_id FROM asset_link_gap WHERE first_id < COALESCE(NULLIF((SELECT v_try_to_sweep_sweep_gaps_below FROM asset_link_v4ca08e), 0), 9223372036854775807) ORDER BY first_id DESC LIMIT 1 OFFSET 499), 0)) WHERE v_if_2'),

('asset_link_tend', 31,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_filled_from, v_try_to_sweep_sweep_filled_to) = (SELECT json_group_array(first_id), json_group_array(last_id)
    FROM (
      SELECT DISTINCT gap.first_id, gap.last_id
      FROM (
        SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= (SELECT v_try_to_sweep_sweep_page_from FROM asset_link_v4ca08e) AND first_id < COALESCE(NULLIF((SELECT v_try_to_sweep_sweep_gaps_below FROM asset_link_v4ca08e), 0), 9223372036854775807)
        UNION
        SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 100) AS newest
      ) AS gap
      CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
    ) AS filled) WHERE v_if_2'),

('asset_link_tend', 32,
'UPDATE asset_link_v4ca08e SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e) <> ''[]'') IS TRUE)'),

('asset_link_tend', 33,
'INSERT INTO asset_link_gap (first_id, last_id, watched_until)
SELECT new_row.* FROM (
      SELECT previous_id + 1, id - 1, watched_until
      FROM (
        SELECT id, watched_until, COALESCE(LAG(id) OVER (PARTITION BY first_id ORDER BY id), first_id - 1) AS previous_id
        FROM (
          SELECT gap.first_id, gap.watched_until, e.id FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_to FROM asset_link_v4ca08e)) AS listed
            )) IS TRUE) AS gap
          CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
          UNION ALL
          SELECT first_id, watched_until, last_id + 1 FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_to FROM asset_link_v4ca08e)) AS listed
            )) IS TRUE
        ) AS bounds
      ) AS pairs
      WHERE id > previous_id + 1
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v4ca08e)'),

('asset_link_tend', 34,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_oldest_new_at FROM asset_link_v4ca08e) <= (SELECT v_try_to_sweep_sweep_swept_at FROM asset_link_v4ca08e) OR (SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e) <> ''[]'') IS TRUE)'),

('asset_link_tend', 35,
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
        SELECT id, asset_id, timestamp FROM asset_event WHERE id > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) AND id <= (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) AND timestamp <= (SELECT v_try_to_sweep_sweep_swept_at FROM asset_link_v4ca08e)
        UNION ALL
        SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e)) AS listed)
          AND (last_id IN (
            SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_to FROM asset_link_v4ca08e)) AS listed
          )) IS TRUE) AS gap
        CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
        WHERE gap.first_id <= (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)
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
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e)
    ON CONFLICT DO NOTHING'),

('asset_link_tend', 36,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_default_rule_is_active FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) OR (SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e) <> ''[]'')) IS TRUE)'),

('asset_link_tend', 37,
'INSERT INTO asset_link_unqueued (dag_id, event_id)
SELECT new_row.* FROM (
    WITH seen AS (
      SELECT e.id, e.asset_id, e.timestamp
      FROM (
        SELECT MAX(id) AS id
        FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) + 1 AND (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) ORDER BY id LIMIT 9223372036854775807) AS fresh
        GROUP BY asset_id, source_dag_id
        UNION
        SELECT MAX(e.id)
        FROM (SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) + 1 AND (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) ORDER BY event_id LIMIT -1) AS emitted
        CROSS JOIN asset_event AS e ON e.id = emitted.event_id
        GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)

      ) AS wanted
      CROSS JOIN asset_event AS e ON e.id = wanted.id
      UNION ALL
      SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e)) AS listed)
        AND (last_id IN (
          SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_to FROM asset_link_v4ca08e)) AS listed
        )) IS TRUE) AS gap
      CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
      WHERE gap.first_id <= (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e)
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
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e)
    ON CONFLICT DO NOTHING'),

('asset_link_tend', 38,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) OR (SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e) <> ''[]'') IS TRUE)'),

('asset_link_tend', 39,
'UPDATE asset_link_v4ca08e SET (v_try_to_sweep_sweep_watch_for_pauses_is_watching, v_try_to_sweep_sweep_watch_for_pauses_has_watched) = (SELECT EXISTS (
      SELECT 1 FROM asset_link_scheduler WHERE rule = ''queue'' AND noted_at > (
        SELECT datetime(substr(previous, 1, 19), -60 || '' seconds'') || substr(previous, 20)
        FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
      )
    ), (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '''' AND first_id = 0) IS NOT NULL) WHERE v_if_2'),

('asset_link_tend', 40,
'UPDATE asset_link_v4ca08e SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_watch_for_pauses_is_watching FROM asset_link_v4ca08e) <> (SELECT v_try_to_sweep_sweep_watch_for_pauses_has_watched FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 41,
'INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
SELECT new_row.* FROM (
      SELECT '''', 0, CASE WHEN (SELECT v_try_to_sweep_sweep_watch_for_pauses_is_watching FROM asset_link_v4ca08e) THEN (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) ELSE (SELECT v_try_to_sweep_sweep_highest_id FROM asset_link_v4ca08e) END
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v4ca08e)
      ON CONFLICT DO UPDATE SET last_id = (SELECT v_try_to_sweep_sweep_highest_id FROM asset_link_v4ca08e)'),

('asset_link_tend', 42,
'UPDATE asset_link_v4ca08e SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_watch_for_pauses_is_watching FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 43,
'INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
SELECT new_row.* FROM (
      WITH seen AS (SELECT e.id, e.asset_id, e.timestamp
          FROM (
            SELECT MAX(id) AS id
            FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) + 1 AND (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) ORDER BY id LIMIT 9223372036854775807) AS fresh
            GROUP BY asset_id, source_dag_id
            UNION
            SELECT MAX(e.id)
            FROM (SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) + 1 AND (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) ORDER BY event_id LIMIT -1) AS emitted
            CROSS JOIN asset_event AS e ON e.id = emitted.event_id
            GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
            UNION
            SELECT id FROM asset_event WHERE id > max((SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e), (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) - 20) AND id <= (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e)
          ) AS wanted
          CROSS JOIN asset_event AS e ON e.id = wanted.id
          UNION ALL
          SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_to FROM asset_link_v4ca08e)) AS listed
            )) IS TRUE) AS gap
          CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
          WHERE gap.first_id <= (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e))
      SELECT e.dag_id, min(MIN(e.id), (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) + 1), 9223372036854775807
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
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v4ca08e)
      ON CONFLICT DO NOTHING'),

('asset_link_tend', 44,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e) <> ''[]'') IS TRUE)'),

('asset_link_tend', 45,
'DELETE FROM asset_link_gap
WHERE (first_id, last_id) IN (SELECT first_id, last_id FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_from FROM asset_link_v4ca08e)) AS listed)
      AND (last_id IN (
        SELECT listed.value AS id FROM json_each((SELECT v_try_to_sweep_sweep_filled_to FROM asset_link_v4ca08e)) AS listed
      )) IS TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 46,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e) > (SELECT v_try_to_sweep_sweep_swept_id FROM asset_link_v4ca08e) OR (SELECT v_try_to_sweep_sweep_has_lost_its_place FROM asset_link_v4ca08e) OR (SELECT v_try_to_sweep_sweep_page_from FROM asset_link_v4ca08e) <> (SELECT v_try_to_sweep_sweep_gaps_below FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 47,
'UPDATE asset_link_progress
    SET swept_id = (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e), swept_id_at = (SELECT timestamp FROM asset_event WHERE id = (SELECT v_try_to_sweep_sweep_new_id FROM asset_link_v4ca08e)), gaps_below = COALESCE((SELECT v_try_to_sweep_sweep_page_from FROM asset_link_v4ca08e), 0)
   
WHERE (id) IN (SELECT id FROM asset_link_progress WHERE id = 1 LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 48,
'UPDATE asset_link_v4ca08e SET (v_swept_id) = (SELECT swept_id FROM asset_link_progress)'),

('asset_link_tend', 49,
'UPDATE asset_link_v4ca08e SET (v_now, v_was_away, v_was_upgraded, v_has_unqueued, v_may_have_teams, v_queue_names_events) = (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now''), :rule = ''queue'' AND (
  EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule IN (''stock'', ''unconsumed''))
  OR NOT EXISTS (SELECT 1 FROM asset_link_scheduler WHERE noted_at > (
    SELECT datetime(substr(previous, 1, 19), -10 || '' seconds'') || substr(previous, 20)
    FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
  ))
), EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = ''unconsumed''), FALSE, FALSE, FALSE)'),

('asset_link_tend', 50,
'UPDATE asset_link_v4ca08e SET (v_if_1) = (SELECT ((SELECT v_swept_id FROM asset_link_v4ca08e) IS NOT NULL OR NOT (SELECT v_was_away FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 51,
'INSERT INTO asset_link_scheduler (rule, noted_at)
SELECT new_row.* FROM (
  SELECT :rule, (SELECT v_now FROM asset_link_v4ca08e)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e)
  ON CONFLICT DO UPDATE SET noted_at = (SELECT v_now FROM asset_link_v4ca08e)'),

('asset_link_tend', 52,
'DELETE FROM asset_link_scheduler
 
WHERE (rule) IN (SELECT rule FROM asset_link_scheduler WHERE noted_at < (
    SELECT datetime(substr(previous, 1, 19), -60 || '' seconds'') || substr(previous, 20)
    FROM (SELECT (SELECT v_now FROM asset_link_v4ca08e) AS previous)
  )
    OR (rule = ''unconsumed'' AND :rule = ''queue'') LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e))'),

('asset_link_tend', 53,
'UPDATE asset_link_v4ca08e SET (v_if_1) = (SELECT ((SELECT v_swept_id FROM asset_link_v4ca08e) IS NOT NULL) IS TRUE)'),

('asset_link_tend', 54,
'UPDATE asset_link_v4ca08e SET (v_is_behind, v_highest_event_id, v_highest_run_id, v_checked_run_id) = (SELECT (SELECT MAX(id) FROM asset_event) > (SELECT v_swept_id FROM asset_link_v4ca08e) + 100, (SELECT COALESCE(MAX(id), 0) FROM asset_event),
    (SELECT COALESCE(MAX(id), 0) FROM dag_run), checked_run_id
  FROM asset_link_progress) WHERE v_if_1'),

('asset_link_tend', 55,
'UPDATE asset_link_v4ca08e SET (v_forget_gaps_closed_at, v_forget_gaps_last_gap_id) = (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now''), MAX(first_id) FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap ORDER BY first_id LIMIT 500) AS gap WHERE watched_until < strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')) WHERE v_if_1'),

('asset_link_tend', 56,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_forget_gaps_last_gap_id FROM asset_link_v4ca08e) IS NOT NULL) IS TRUE)'),

('asset_link_tend', 57,
'UPDATE asset_link_v4ca08e SET (v_forget_gaps_empty, v_has_more_gaps) = (SELECT json_group_array(first_id), COUNT(*) = 500
    FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id <= (SELECT v_forget_gaps_last_gap_id FROM asset_link_v4ca08e) AND watched_until < (SELECT v_forget_gaps_closed_at FROM asset_link_v4ca08e)) AS gap
    WHERE (SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id LIMIT 1) IS NULL) WHERE v_if_2'),

('asset_link_tend', 58,
'DELETE FROM asset_link_gap
WHERE (first_id, last_id) IN (SELECT first_id, last_id FROM asset_link_gap WHERE first_id <= (SELECT v_forget_gaps_last_gap_id FROM asset_link_v4ca08e) AND (first_id IN (
      SELECT listed.value AS id FROM json_each((SELECT v_forget_gaps_empty FROM asset_link_v4ca08e)) AS listed
    )) IS TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 59,
'UPDATE asset_link_v4ca08e SET (v_checked_run_id) = (SELECT min(COALESCE((SELECT v_checked_run_id FROM asset_link_v4ca08e), (SELECT v_highest_run_id FROM asset_link_v4ca08e)), (SELECT v_highest_run_id FROM asset_link_v4ca08e))) WHERE v_if_1'),

('asset_link_tend', 60,
'UPDATE asset_link_v4ca08e SET (v_page_end) = (SELECT COALESCE(MIN(id), (SELECT v_checked_run_id FROM asset_link_v4ca08e)) + 2000 FROM dag_run WHERE id > (SELECT v_checked_run_id FROM asset_link_v4ca08e)) WHERE v_if_1'),

('asset_link_tend', 61,
'UPDATE asset_link_v4ca08e SET (v_missed_run_id) = (SELECT (
    SELECT run.id
    FROM dag_run AS run
    WHERE run.id > (SELECT v_checked_run_id FROM asset_link_v4ca08e) AND run.id <= (SELECT v_page_end FROM asset_link_v4ca08e)
      AND CASE WHEN run.run_type = ''asset_triggered'' AND NOT ((
        SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
          run.id < mark.dag_run_id AND run.run_after <= mark.run_after
          AND (run.queued_at > mark.linked_at AND (
            SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
            FROM (SELECT ''0001-01-01 00:00:00.000000'' AS created_at) AS earlier_release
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
  )) WHERE v_if_1'),

('asset_link_tend', 62,
'UPDATE asset_link_v4ca08e SET (v_checked_run_id) = (SELECT max((SELECT v_checked_run_id FROM asset_link_v4ca08e), min(COALESCE((SELECT v_missed_run_id FROM asset_link_v4ca08e) - 1, (SELECT v_page_end FROM asset_link_v4ca08e)), (SELECT v_highest_run_id FROM asset_link_v4ca08e) - 100))) WHERE v_if_1'),

('asset_link_tend', 63,
'UPDATE asset_link_progress SET checked_run_id = (SELECT v_checked_run_id FROM asset_link_v4ca08e)
WHERE (id) IN (SELECT id FROM asset_link_progress WHERE COALESCE(checked_run_id, -1) <> (SELECT v_checked_run_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e))'),

('asset_link_tend', 64,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_missed_run_id FROM asset_link_v4ca08e) IS NOT NULL) IS TRUE)'),

('asset_link_tend', 65,
'UPDATE asset_link_v4ca08e SET (v_run_to_record) = (SELECT run.id
    FROM dag_run AS run
    CROSS JOIN dag ON dag.dag_id = run.dag_id
    WHERE run.id = (SELECT v_missed_run_id FROM asset_link_v4ca08e) AND :rule <> ''stock'' AND (SELECT v_is_behind FROM asset_link_v4ca08e) IS NOT TRUE) WHERE v_if_2'),

('asset_link_tend', 66,
'UPDATE asset_link_v4ca08e SET (v_checked_run_id) = (SELECT (SELECT v_highest_run_id FROM asset_link_v4ca08e)) WHERE v_if_2'),

('asset_link_tend', 67,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_was_away FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 68,
'INSERT INTO asset_link_unqueued (dag_id, event_id)
SELECT new_row.* FROM (
    SELECT noted.dag_id, e.id
    FROM dag
    CROSS JOIN asset_link_exception AS noted ON noted.state = ''owed'' AND noted.dag_id = dag.dag_id
    CROSS JOIN asset_event AS e ON e.id = noted.event_id
    WHERE (noted.again_at IS NOT NULL OR (SELECT v_was_upgraded FROM asset_link_v4ca08e)) AND e.timestamp = noted.event_at AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
      AND NOT (
        SELECT EXISTS (
          SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = dag.dag_id AND asset_event_id = e.id
        )
        FROM (SELECT 0 AS asset_event_id) AS before_3_4
      )
      AND (SELECT 1 FROM asset_link_unqueued WHERE dag_id = noted.dag_id AND event_id = e.id) IS NULL
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e)
    ON CONFLICT DO NOTHING'),

('asset_link_tend', 69,
'UPDATE asset_link_v4ca08e SET (v_dag_id, v_has_lost_its_schedule) = (SELECT latest.dag_id, TRUE
  FROM (SELECT dag_id, created_at FROM dag_version ORDER BY id DESC LIMIT 20) AS latest
  WHERE (
      SELECT COALESCE(CAST(asset_expression AS TEXT), ''null'') = ''null'' AND (is_stale OR has_import_errors) IS NOT TRUE
      FROM dag WHERE dag.dag_id = latest.dag_id
    )
    AND (SELECT asset_ids <> ''[]'' AND linked_at < latest.created_at FROM asset_link_mark AS mark WHERE mark.dag_id = latest.dag_id)
  LIMIT 1) WHERE v_if_1'),

('asset_link_tend', 70,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_has_lost_its_schedule FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 71,
'UPDATE asset_link_v4ca08e SET (v_has_lost_its_schedule) = (SELECT NOT EXISTS (SELECT e.dag_id, e.id, e.timestamp
    FROM (
      SELECT wanted.*, e.id, e.timestamp
      FROM (
        SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
          (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
        FROM (
          SELECT dag_id, NOT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_asset,
            NOT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_name, NOT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_uri
          FROM dag
          WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
          LIMIT 9223372036854775807 -- So that the condition is read once for a Dag, and not for each of its assets.
        ) AS dags
        CROSS JOIN asset_link_mark AS mark ON mark.dag_id = dags.dag_id
        CROSS JOIN json_each(mark.asset_ids) AS listed
        WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
          AND NOT EXISTS (
            SELECT 1 FROM asset
            WHERE asset.id = listed.value AND (
              (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
              OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
            )
          )
      ) AS wanted
      CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
    ) AS e
    WHERE NOT ((
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      WHERE by_alias.dag_id = e.dag_id AND TRUE
        AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = e.dag_id) IS NOT FALSE)
      LIMIT 1
    ) IS NOT NULL)
      AND COALESCE((SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND noted.event_at = +e.timestamp AND noted.event_id = e.id), (
        SELECT CASE
          WHEN ((
            SELECT 1
            FROM asset_link_pause AS pause
            WHERE pause.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND CASE
              WHEN (
                SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN json_each(pause.asset_ids) AS listed
                WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                LIMIT 1
              ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
              WHEN e.id > pause.after_id AND e.id <= pause.last_id
              THEN ((
                SELECT 1
                FROM dag_schedule_asset_alias_reference AS by_alias
                WHERE by_alias.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND by_alias.created_at < e.timestamp
                  AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                  AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
                LIMIT 1
              ) IS NOT NULL)
            END
            LIMIT 1
          ) IS NOT NULL) THEN ''owed''
          WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN ''delivered''
          ELSE ''waiting''
        END
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND e.timestamp > mark.since
      )) = ''waiting'' AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v4ca08e)
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL))
      AND (
        SELECT MIN(created_at)
        FROM (
          SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)
          UNION ALL
          SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)
          UNION ALL
          SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)
          UNION ALL
          SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)
        ) AS schedule_row
        WHERE CASE kind
          WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
          WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
          WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
          WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
          ELSE TRUE
        END
      ) IS NULL
      AND (SELECT 1 FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) ) = 1) WHERE v_if_2'),

('asset_link_tend', 72,
'UPDATE asset_link_v4ca08e SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v4ca08e) AND ((SELECT v_has_lost_its_schedule FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 73,
'UPDATE asset_link_mark SET asset_ids = ''[]''
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_3 FROM asset_link_v4ca08e))'),

('asset_link_tend', 74,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND (:rule = ''queue'') IS TRUE)'),

('asset_link_tend', 75,
'UPDATE asset_link_v4ca08e SET (v_dag_id, v_ended_pause_id) = (SELECT pause.dag_id, pause.first_id
    FROM asset_link_seen_pause AS pause
    WHERE pause.last_id = 9223372036854775807
      AND (SELECT is_paused FROM dag WHERE dag.dag_id = pause.dag_id) IS FALSE
      AND NOT ((
        SELECT (SELECT is_draining FROM dag AS later WHERE later.dag_id = pause.dag_id)
        FROM (SELECT FALSE AS is_draining) AS earlier_release
      ) IS TRUE)
    LIMIT 1) WHERE v_if_2'),

('asset_link_tend', 76,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_ended_pause_id FROM asset_link_v4ca08e) IS NOT NULL) IS TRUE)'),

('asset_link_tend', 77,
'UPDATE asset_link_seen_pause SET last_id = (SELECT v_highest_event_id FROM asset_link_v4ca08e)
WHERE (dag_id, first_id) IN (SELECT dag_id, first_id FROM asset_link_seen_pause WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND first_id = (SELECT v_ended_pause_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_2 FROM asset_link_v4ca08e))'),

('asset_link_tend', 78,
'UPDATE asset_link_v4ca08e SET (v_has_rows_to_give) = (SELECT EXISTS (SELECT 1 FROM asset_link_unqueued)
    AND (:rule = ''unconsumed'' OR (:rule = ''queue'' AND (SELECT v_missed_run_id FROM asset_link_v4ca08e) IS NULL AND (SELECT v_checked_run_id FROM asset_link_v4ca08e) >= (SELECT v_highest_run_id FROM asset_link_v4ca08e) - 100))) WHERE v_if_1'),

('asset_link_tend', 79,
'UPDATE asset_link_v4ca08e SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v4ca08e) AND ((SELECT v_has_rows_to_give FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 80,
'UPDATE asset_link_v4ca08e SET (v_dag_id, v_has_unqueued) = (SELECT dag.dag_id, TRUE
    FROM asset_link_unqueued AS unqueued
    CROSS JOIN dag ON dag.dag_id = unqueued.dag_id
    LIMIT 1) WHERE v_if_2'),

('asset_link_tend', 81,
'UPDATE asset_link_v4ca08e SET (v_may_have_teams) = (SELECT EXISTS (SELECT 1 FROM pragma_table_info(''dag_schedule_asset_reference'') WHERE name = ''allow_producer_teams'')) WHERE v_if_2'),

('asset_link_tend', 82,
'UPDATE asset_link_v4ca08e SET (v_queue_names_events) = (SELECT EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'')) WHERE v_if_2'),

('asset_link_tend', 83,
'UPDATE asset_link_v4ca08e SET (v_if_1) = (SELECT ((SELECT v_has_unqueued FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 84,
'UPDATE asset_link_v4ca08e SET (v_event_ids) = (SELECT json_group_array(id)
  FROM (
    SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)
    UNION
    SELECT e.id
    FROM (
      SELECT wanted.*, e.id, e.timestamp
      FROM (
        SELECT e.id AS taken_id, e.asset_id, (SELECT event_at FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) AS since, ''9999-12-31 23:59:59.999999'' AS until
        FROM (
          SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)
        ) AS wanted
        CROSS JOIN asset_event AS e ON e.id = wanted.id
        WHERE (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) = ''delivered''
      ) AS wanted
      CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
    ) AS e
    WHERE e.id < e.taken_id AND ((e.asset_id IN (
      SELECT DISTINCT asset_id
      FROM (
        SELECT dag_id, asset_id, ''direct'' AS route, created_at
        FROM dag_schedule_asset_reference AS scheduled
        WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', scheduled.created_at
        FROM dag_schedule_asset_name_reference AS scheduled
        JOIN asset ON asset.name = scheduled.name
        WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', scheduled.created_at
        FROM dag_schedule_asset_uri_reference AS scheduled
        JOIN asset ON asset.uri = scheduled.uri
        WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
      ) AS subscription
    )) OR ((
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      WHERE by_alias.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND TRUE
        AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
      LIMIT 1
    ) IS NOT NULL))
    UNION
    SELECT id FROM (SELECT e.id, e.timestamp
    FROM asset_link_exception AS noted
    CROSS JOIN asset_event AS e ON e.id = noted.event_id
    WHERE noted.state = ''owed'' AND noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND e.timestamp = noted.event_at
      AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND EXISTS (SELECT e.id AS taken_id, e.asset_id, (SELECT event_at FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) AS since, ''9999-12-31 23:59:59.999999'' AS until
      FROM (
        SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)
      ) AS wanted
      CROSS JOIN asset_event AS e ON e.id = wanted.id
      WHERE (SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) = ''delivered'')) AS late
  ) AS unqueued) WHERE v_if_1'),

('asset_link_tend', 85,
'UPDATE asset_link_v4ca08e SET (v_if_1) = (SELECT ((SELECT v_has_unqueued FROM asset_link_v4ca08e) AND NOT (SELECT v_may_have_teams FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 86,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
SELECT new_row.* FROM (
  SELECT DISTINCT e.asset_id, (SELECT v_dag_id FROM asset_link_v4ca08e), (SELECT v_now FROM asset_link_v4ca08e)
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_event_ids FROM asset_link_v4ca08e)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE COALESCE((SELECT state FROM asset_link_exception AS noted
    WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND noted.event_at = +e.timestamp AND noted.event_id = e.id), (
    SELECT CASE
      WHEN ((
        SELECT 1
        FROM asset_link_pause AS pause
        WHERE pause.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND CASE
          WHEN (
            SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN json_each(pause.asset_ids) AS listed
            WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
            LIMIT 1
          ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
          WHEN e.id > pause.after_id AND e.id <= pause.last_id
          THEN ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND by_alias.created_at < e.timestamp
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
              AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
            LIMIT 1
          ) IS NOT NULL)
        END
        LIMIT 1
      ) IS NOT NULL) THEN ''owed''
      WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN ''delivered''
      ELSE ''waiting''
    END
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND e.timestamp > mark.since
  )) IN (''waiting'', ''owed'')
    AND (NOT ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v4ca08e)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) OR ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
      WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS TRUE))
    AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND NOT ((
      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e))
      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
    ) IS TRUE)
    AND TRUE
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e)
  ON CONFLICT DO NOTHING'),

('asset_link_tend', 87,
'DELETE FROM asset_link_unqueued
WHERE (dag_id, event_id) IN (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e))'),

('asset_link_tend', 88,
'SELECT answer.*, NOT (SELECT v_may_have_teams FROM asset_link_v4ca08e) AS done FROM (SELECT (SELECT v_run_to_record FROM asset_link_v4ca08e) AS run_to_record,
  ((SELECT v_is_behind FROM asset_link_v4ca08e) OR (SELECT v_has_more_gaps FROM asset_link_v4ca08e) OR (SELECT v_has_unqueued FROM asset_link_v4ca08e) OR (SELECT v_ended_pause_id FROM asset_link_v4ca08e) IS NOT NULL
    OR (SELECT v_run_to_record FROM asset_link_v4ca08e) IS NOT NULL OR (SELECT v_checked_run_id FROM asset_link_v4ca08e) < (SELECT v_highest_run_id FROM asset_link_v4ca08e) - 100) IS TRUE AS more) AS answer'),

('asset_link_tend', 89,
'UPDATE asset_link_v4ca08e SET (v_if_1) = (SELECT ((SELECT v_has_unqueued FROM asset_link_v4ca08e) AND (SELECT v_may_have_teams FROM asset_link_v4ca08e) AND NOT (SELECT v_queue_names_events FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 90,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
SELECT new_row.* FROM (
  SELECT DISTINCT e.asset_id, (SELECT v_dag_id FROM asset_link_v4ca08e), (SELECT v_now FROM asset_link_v4ca08e)
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_event_ids FROM asset_link_v4ca08e)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE COALESCE((SELECT state FROM asset_link_exception AS noted
    WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND noted.event_at = +e.timestamp AND noted.event_id = e.id), (
    SELECT CASE
      WHEN ((
        SELECT 1
        FROM asset_link_pause AS pause
        WHERE pause.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND CASE
          WHEN (
            SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN json_each(pause.asset_ids) AS listed
            WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
            LIMIT 1
          ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
          WHEN e.id > pause.after_id AND e.id <= pause.last_id
          THEN ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND by_alias.created_at < e.timestamp
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
              AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)) IS NOT FALSE)
            LIMIT 1
          ) IS NOT NULL)
        END
        LIMIT 1
      ) IS NOT NULL) THEN ''owed''
      WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN ''delivered''
      ELSE ''waiting''
    END
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND e.timestamp > mark.since
  )) IN (''waiting'', ''owed'')
    AND (NOT ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v4ca08e)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) OR ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
      WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS TRUE))
    AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND NOT ((
      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e))
      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
    ) IS TRUE)
    AND (NOT EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1) OR (
      SELECT CASE
        WHEN ours.team_name = theirs.team_name THEN TRUE
        WHEN ours.team_name IS NULL THEN outlet.allow_global_consumers IS NOT FALSE
        WHEN CAST(outlet.allow_consumer_teams AS TEXT) <> ''null''
          AND NOT EXISTS (SELECT 1 FROM json_each(outlet.allow_consumer_teams) WHERE value = ours.team_name) THEN FALSE
        WHEN theirs.team_name IS NULL THEN welcome.allow_global_producers IS NOT FALSE
        ELSE EXISTS (SELECT 1 FROM json_each(welcome.allow_producer_teams) WHERE value = theirs.team_name) IS TRUE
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
      WHERE sent.id = e.id AND receiver.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e)
    ))
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e)
  ON CONFLICT DO NOTHING'),

('asset_link_tend', 91,
'DELETE FROM asset_link_unqueued
WHERE (dag_id, event_id) IN (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e))'),

('asset_link_tend', 92,
'SELECT answer.*, NOT (SELECT v_queue_names_events FROM asset_link_v4ca08e) AS done FROM (SELECT (SELECT v_run_to_record FROM asset_link_v4ca08e) AS run_to_record,
  ((SELECT v_is_behind FROM asset_link_v4ca08e) OR (SELECT v_has_more_gaps FROM asset_link_v4ca08e) OR (SELECT v_has_unqueued FROM asset_link_v4ca08e) OR (SELECT v_ended_pause_id FROM asset_link_v4ca08e) IS NOT NULL
    OR (SELECT v_run_to_record FROM asset_link_v4ca08e) IS NOT NULL OR (SELECT v_checked_run_id FROM asset_link_v4ca08e) < (SELECT v_highest_run_id FROM asset_link_v4ca08e) - 100) IS TRUE AS more) AS answer'),

('asset_link_tend', 93,
'UPDATE asset_link_v4ca08e SET (v_if_1) = (SELECT ((SELECT v_has_unqueued FROM asset_link_v4ca08e) AND (SELECT v_queue_names_events FROM asset_link_v4ca08e)) IS TRUE)'),

('asset_link_tend', 94,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
SELECT new_row.* FROM (
  SELECT e.asset_id, (SELECT v_dag_id FROM asset_link_v4ca08e), (SELECT v_now FROM asset_link_v4ca08e), e.id
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_event_ids FROM asset_link_v4ca08e)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE (SELECT (noted.state = ''owed'' AND (noted.again_at IS NOT NULL OR NOT ((
    SELECT 1
    FROM dagrun_asset_event AS link
    WHERE link.event_id = e.id
      AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v4ca08e)
    ORDER BY link.event_id
    LIMIT 1
  ) IS NOT NULL))) FROM asset_link_exception AS noted
    WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) AND noted.event_at = +e.timestamp AND noted.event_id = e.id)
    AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e)
  ON CONFLICT DO NOTHING'),

('asset_link_tend', 95,
'DELETE FROM asset_link_unqueued
WHERE (dag_id, event_id) IN (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id = (SELECT v_dag_id FROM asset_link_v4ca08e) LIMIT -(SELECT v_if_1 FROM asset_link_v4ca08e))'),

('asset_link_tend', 96,
'SELECT (SELECT v_run_to_record FROM asset_link_v4ca08e) AS run_to_record,
  ((SELECT v_is_behind FROM asset_link_v4ca08e) OR (SELECT v_has_more_gaps FROM asset_link_v4ca08e) OR (SELECT v_has_unqueued FROM asset_link_v4ca08e) OR (SELECT v_ended_pause_id FROM asset_link_v4ca08e) IS NOT NULL
    OR (SELECT v_run_to_record FROM asset_link_v4ca08e) IS NOT NULL OR (SELECT v_checked_run_id FROM asset_link_v4ca08e) < (SELECT v_highest_run_id FROM asset_link_v4ca08e) - 100) IS TRUE AS more');
