-- Made from sql/routines/maintain/resume.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_resume';

-- Starts the mark of a run's Dag, or readies it for runs that were made or deleted without us, or for a new schedule.
-- The routines that link and record call it. It returns nothing.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_resume', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_resume', 2,
'SELECT ''AL002'' AS error_code, ''AL002: catchup must be true or false'' AS error_message WHERE (:catchup IN (0, 1)) IS NOT TRUE'),

('asset_link_resume', 3,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_resume', 4,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_resume', 5,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_resume', 6,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT (
  SELECT (
    SELECT CASE
      WHEN run.run_type NOT IN (''asset_triggered'', ''scheduled'') THEN ''the run is neither asset-triggered nor asset-gated''
      WHEN partition_key IS NOT NULL THEN ''the run is partitioned, and the key log is its record''
    END
    FROM dag_run AS run
    WHERE run.id = CAST(:dag_run_id AS INTEGER)
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_resume', 7,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_va22ee9 (one INTEGER PRIMARY KEY, v_dag_id, v_run_after, v_dag_is_new, v_if_1, v_dag_made_at, v_has_mark, v_mark_since, v_mark_max_id_linked_by_airflow, v_last_gain_at, v_doubt_until, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_assets, v_mark_has_aliases, v_if_2, v_earliest_gain_at)'),

('asset_link_resume', 8,
'REPLACE INTO asset_link_va22ee9 (one) VALUES (1)'),

('asset_link_resume', 9,
'UPDATE asset_link_va22ee9 SET (v_dag_id, v_run_after) = (SELECT dag_id, run_after FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_resume', 10,
'UPDATE asset_link_va22ee9 SET (v_dag_is_new) = (SELECT CASE
  WHEN ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
    SELECT MIN(created_at)
    FROM (
      SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
      UNION ALL
      SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
      UNION ALL
      SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
      UNION ALL
      SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
    ) AS schedule_row
    WHERE CASE kind
      WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
      WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
      WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
      WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
      ELSE TRUE
    END
  ) <= mark.linked_at THEN FALSE
  ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) > mark.linked_at
    AND NOT EXISTS (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND id <> CAST(:dag_run_id AS INTEGER) AND queued_at <= mark.linked_at)
END IS TRUE
FROM asset_link_mark AS mark
WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9))'),

('asset_link_resume', 11,
'UPDATE asset_link_va22ee9 SET (v_if_1) = (SELECT ((SELECT v_dag_is_new FROM asset_link_va22ee9)) IS TRUE)'),

('asset_link_resume', 12,
'DELETE FROM asset_link_mark
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) LIMIT -(SELECT v_if_1 FROM asset_link_va22ee9))'),

('asset_link_resume', 13,
'UPDATE asset_link_va22ee9 SET (v_dag_made_at) = (SELECT MIN(created_at) FROM dag_version WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) WHERE v_if_1'),

('asset_link_resume', 14,
'DELETE FROM asset_link_exception
 
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND state <> ''dismissed'' AND (again_at >= (SELECT v_dag_made_at FROM asset_link_va22ee9)) IS NOT TRUE LIMIT -(SELECT v_if_1 FROM asset_link_va22ee9))'),

('asset_link_resume', 15,
'DELETE FROM asset_link_failed_run
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) LIMIT -(SELECT v_if_1 FROM asset_link_va22ee9))'),

('asset_link_resume', 16,
'DELETE FROM asset_link_pause
WHERE (dag_id, after_at) IN (SELECT dag_id, after_at FROM asset_link_pause WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) LIMIT -(SELECT v_if_1 FROM asset_link_va22ee9))'),

('asset_link_resume', 17,
'UPDATE asset_link_va22ee9 SET (v_has_mark) = (SELECT COUNT(*) > 0 FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9))'),

('asset_link_resume', 18,
'UPDATE asset_link_va22ee9 SET (v_if_1) = (SELECT (NOT (SELECT v_has_mark FROM asset_link_va22ee9)) IS TRUE)'),

('asset_link_resume', 19,
'UPDATE asset_link_va22ee9 SET (v_mark_since) = (SELECT COALESCE(
    CASE
      WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) LIMIT 1 OFFSET 1000) IS NULL
-- A Dag with few runs: read them all.
      THEN (
        SELECT MAX(+run_after)
        FROM dag_run
        WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND run_type = ''asset_triggered'' AND +run_after < (SELECT v_run_after FROM asset_link_va22ee9)
      )
-- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
      ELSE (
        SELECT run_after
        FROM dag_run
        WHERE +dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND run_type = ''asset_triggered'' AND run_after < (SELECT v_run_after FROM asset_link_va22ee9)
        ORDER BY run_after DESC
        LIMIT 1
      )
    END,
    CASE WHEN NOT :catchup THEN (
      SELECT MIN(since)
      FROM (
        SELECT (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
          ) AS schedule_row
          WHERE CASE kind
            WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            ELSE TRUE
          END
        ) AS since
        UNION ALL
        SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) >= (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
          ) AS schedule_row
          WHERE CASE kind
            WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            ELSE TRUE
          END
        )) IS NOT TRUE
          THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) END
        UNION ALL
        SELECT (
          SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
            || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
          FROM (SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) AS instant)
        )
        FROM (
          SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) GROUP BY asset_id
        ) AS queued
        WHERE queued.created_at < (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            UNION ALL
            SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
          ) AS schedule_row
          WHERE CASE kind
            WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            ELSE TRUE
          END
        )
      ) AS signs
    ) END,
    ''0001-01-01 00:00:00.000000''
  )) WHERE v_if_1'),

('asset_link_resume', 20,
'INSERT INTO asset_link_mark (dag_id, since, event_at, event_id, alias_event_id, dag_run_id, run_id, run_after, linked_at)
SELECT new_row.* FROM (
  SELECT (SELECT v_dag_id FROM asset_link_va22ee9), (SELECT v_mark_since FROM asset_link_va22ee9), (SELECT v_mark_since FROM asset_link_va22ee9), 9223372036854775807, 0, 0, '''', (SELECT v_mark_since FROM asset_link_va22ee9), (SELECT v_mark_since FROM asset_link_va22ee9)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_va22ee9)'),

('asset_link_resume', 21,
'UPDATE asset_link_va22ee9 SET (v_mark_max_id_linked_by_airflow, v_last_gain_at) = (SELECT CASE
  WHEN NOT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE THEN (SELECT MAX((SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = run.id)) FROM dag_run AS run WHERE run.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9))
  WHEN EXISTS (
    SELECT 1 FROM dag_run AS other
    WHERE other.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND other.run_type = ''asset_triggered'' AND other.id > mark.dag_run_id AND other.id <> CAST(:dag_run_id AS INTEGER)
  )
  THEN (SELECT MAX((SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = run.id)) FROM dag_run AS run WHERE run.id > mark.dag_run_id AND COALESCE(run.dag_id, '''') = (SELECT v_dag_id FROM asset_link_va22ee9))
  ELSE (SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = CAST(:dag_run_id AS INTEGER))
END, CASE WHEN NOT :catchup THEN CASE WHEN mark.asset_ids IS NOT NULL AND ((SELECT created_at FROM dag_version WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE THEN (
  SELECT MAX(created_at) FROM (SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
  UNION ALL
  SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
  UNION ALL
  SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
  UNION ALL
  SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) AS schedule_row
) END END
FROM asset_link_mark AS mark
WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9))'),

('asset_link_resume', 22,
'UPDATE asset_link_mark SET shared_up_to = (SELECT v_mark_max_id_linked_by_airflow FROM asset_link_va22ee9)
WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND shared_up_to < (SELECT v_mark_max_id_linked_by_airflow FROM asset_link_va22ee9)'),

('asset_link_resume', 23,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''lost'', NULL
FROM (
  SELECT e.dag_id, e.id, e.timestamp
  FROM (
    SELECT wanted.*, e.id, e.timestamp
    FROM (
      SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
        (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
      FROM (
        SELECT dag_id, NOT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_asset,
          NOT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_name, NOT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_uri
        FROM dag
        WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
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
      WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND noted.event_at = +e.timestamp AND noted.event_id = e.id), (
      SELECT CASE
        WHEN ((
          SELECT 1
          FROM asset_link_pause AS pause
          WHERE pause.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND CASE
            WHEN (
              SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN json_each(pause.asset_ids) AS listed
              WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
              LIMIT 1
            ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
            WHEN e.id > pause.after_id AND e.id <= pause.last_id
            THEN ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND by_alias.created_at < e.timestamp
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)
          END
          LIMIT 1
        ) IS NOT NULL) THEN ''owed''
        WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN ''delivered''
        ELSE ''waiting''
      END
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND e.timestamp > mark.since
    )) = ''waiting'' AND NOT ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_va22ee9)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)
) AS chosen
) AS new_row WHERE TRUE
ON CONFLICT DO NOTHING'),

('asset_link_resume', 24,
'UPDATE asset_link_va22ee9 SET (v_doubt_until) = (SELECT MIN(min(run.run_after, (
  SELECT datetime(substr(previous, 1, 19), -CAST(:lookback_seconds AS INTEGER) || '' seconds'') || substr(previous, 20)
  FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
)))
FROM asset_link_mark AS mark
CROSS JOIN dag_run AS run ON run.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND run.run_after > mark.run_after
WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND mark.dag_run_id > 0 AND NOT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE
  AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id LIMIT 1) = 1)'),

('asset_link_resume', 25,
'UPDATE asset_link_va22ee9 SET (v_if_1) = (SELECT ((SELECT v_doubt_until FROM asset_link_va22ee9) > ''0001-01-01 00:00:00.000000'' OR (SELECT v_last_gain_at FROM asset_link_va22ee9) IS NOT NULL) IS TRUE)'),

('asset_link_resume', 26,
'UPDATE asset_link_va22ee9 SET (v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow) = (SELECT since, event_at, event_id, alias_event_id, shared_up_to
  FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) WHERE v_if_1'),

('asset_link_resume', 27,
'UPDATE asset_link_va22ee9 SET (v_mark_assets, v_mark_has_aliases) = (SELECT json_group_array(asset_id), ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
  FROM (
    SELECT DISTINCT asset_id
    FROM (
      SELECT dag_id, asset_id, ''direct'' AS route, created_at
      FROM dag_schedule_asset_reference AS scheduled
      WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
      UNION ALL
      SELECT dag_id, asset.id, ''reference'', scheduled.created_at
      FROM dag_schedule_asset_name_reference AS scheduled
      JOIN asset ON asset.name = scheduled.name
      WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
      UNION ALL
      SELECT dag_id, asset.id, ''reference'', scheduled.created_at
      FROM dag_schedule_asset_uri_reference AS scheduled
      JOIN asset ON asset.uri = scheduled.uri
      WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
    ) AS subscription
  ) AS assets) WHERE v_if_1'),

('asset_link_resume', 28,
'UPDATE asset_link_va22ee9 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_va22ee9) AND ((SELECT v_last_gain_at FROM asset_link_va22ee9) IS NOT NULL) IS TRUE)'),

('asset_link_resume', 29,
'UPDATE asset_link_va22ee9 SET (v_earliest_gain_at) = (SELECT CASE
      WHEN (
        SELECT MIN(created_at)
        FROM (
          SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
          UNION ALL
          SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
          UNION ALL
          SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
          UNION ALL
          SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
        ) AS schedule_row
        WHERE CASE kind
          WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
          WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
          WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
          WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
          ELSE TRUE
        END
      ) <= mark.linked_at THEN NULL
      WHEN mark.asset_ids = ''[]'' THEN (
        SELECT MIN(since)
        FROM (
          SELECT (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              ELSE TRUE
            END
          ) AS since
          UNION ALL
          SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) >= (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              ELSE TRUE
            END
          )) IS NOT TRUE
            THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) END
          UNION ALL
          SELECT (
            SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
              || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
            FROM (SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) AS instant)
          )
          FROM (
            SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) GROUP BY asset_id
          ) AS queued
          WHERE queued.created_at < (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
              ELSE TRUE
            END
          )
        ) AS signs
      )
      ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND created_at > mark.linked_at)
    END
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) WHERE v_if_2'),

('asset_link_resume', 30,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''delivered'', NULL
    FROM (
      SELECT (SELECT v_dag_id FROM asset_link_va22ee9) AS dag_id, e.id, e.timestamp
      FROM (
        SELECT id FROM (SELECT (SELECT v_dag_id FROM asset_link_va22ee9) AS dag_id, own.id, own.timestamp
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT wanted.*, e.id, e.timestamp
              FROM (
                SELECT id AS asset_id, (SELECT v_mark_event_at FROM asset_link_va22ee9) AS since, (SELECT v_last_gain_at FROM asset_link_va22ee9) AS until
                FROM (SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_va22ee9)) AS listed) AS assets
              ) AS wanted
              CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
            ) AS e
            WHERE (e.timestamp > (SELECT v_mark_event_at FROM asset_link_va22ee9) OR e.id > (SELECT v_mark_event_id FROM asset_link_va22ee9))
            UNION ALL
            SELECT e.id, e.timestamp
            FROM (
              SELECT DISTINCT emitted.event_id AS id
              FROM (
                SELECT (SELECT v_mark_alias_event_id FROM asset_link_va22ee9) + 1 AS first_id, CASE WHEN (SELECT v_mark_has_aliases FROM asset_link_va22ee9) THEN 9223372036854775807 ELSE 0 END AS last_id
              ) AS span
              CROSS JOIN dag_schedule_asset_alias_reference AS reference
              CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
              WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND emitted.event_id BETWEEN span.first_id AND span.last_id
            ) AS wanted
            CROSS JOIN asset_event AS e ON e.id = wanted.id
            WHERE e.timestamp > (SELECT v_mark_since FROM asset_link_va22ee9) AND NOT (e.asset_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_va22ee9)) AS listed
            ))
          ) AS e
          WHERE NOT ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_va22ee9)
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL)
            AND (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
        ) AS own
        WHERE own.timestamp <= (SELECT v_last_gain_at FROM asset_link_va22ee9)) AS listed_events
      ) AS wanted
      CROSS JOIN asset_event AS e ON e.id = wanted.id
      WHERE (
        (
          SELECT 1
          FROM (
            SELECT way.asset_id, way.created_at,
              way.created_at <= mark.linked_at OR (way.asset_id IN (
                SELECT listed.value FROM asset_link_mark AS its_mark CROSS JOIN json_each(its_mark.asset_ids) AS listed WHERE its_mark.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
              ))
-- It may have had the asset through an alias.
                OR EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND asset_id = way.asset_id AND created_at < way.created_at)
                AS is_old
            FROM (SELECT dag_id, asset_id, ''direct'' AS route, created_at
            FROM dag_schedule_asset_reference AS scheduled
            WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            UNION ALL
            SELECT dag_id, asset.id, ''reference'', scheduled.created_at
            FROM dag_schedule_asset_name_reference AS scheduled
            JOIN asset ON asset.name = scheduled.name
            WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
            UNION ALL
            SELECT dag_id, asset.id, ''reference'', scheduled.created_at
            FROM dag_schedule_asset_uri_reference AS scheduled
            JOIN asset ON asset.uri = scheduled.uri
            WHERE dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)) AS way
            CROSS JOIN asset_link_mark AS mark
            WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)
            LIMIT 9223372036854775807 -- Or it is worked out again for each event.
          ) AS way
          WHERE way.asset_id = e.asset_id AND (way.is_old OR way.created_at < e.timestamp OR (SELECT v_earliest_gain_at FROM asset_link_va22ee9) < e.timestamp)
          LIMIT 1
        ) IS NULL
        AND NOT ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND (
            by_alias.created_at < e.timestamp OR (SELECT v_earliest_gain_at FROM asset_link_va22ee9) IS NOT NULL
            OR by_alias.created_at <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9))
          )
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9)) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL)
      )
    ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_va22ee9)
    ON CONFLICT DO NOTHING'),

('asset_link_resume', 31,
'UPDATE asset_link_va22ee9 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_va22ee9) AND ((SELECT v_doubt_until FROM asset_link_va22ee9) > ''0001-01-01 00:00:00.000000'') IS TRUE)'),

('asset_link_resume', 32,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''unknown'', NULL
    FROM (
      SELECT (SELECT v_dag_id FROM asset_link_va22ee9) AS dag_id, own.id, own.timestamp
      FROM (
        SELECT e.id, e.timestamp
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            SELECT wanted.*, e.id, e.timestamp
            FROM (
              SELECT id AS asset_id, (SELECT v_mark_event_at FROM asset_link_va22ee9) AS since, (SELECT v_doubt_until FROM asset_link_va22ee9) AS until
              FROM (SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_va22ee9)) AS listed) AS assets
            ) AS wanted
            CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
          ) AS e
          WHERE (e.timestamp > (SELECT v_mark_event_at FROM asset_link_va22ee9) OR e.id > (SELECT v_mark_event_id FROM asset_link_va22ee9))
          UNION ALL
          SELECT e.id, e.timestamp
          FROM (
            SELECT DISTINCT emitted.event_id AS id
            FROM (
              SELECT (SELECT v_mark_alias_event_id FROM asset_link_va22ee9) + 1 AS first_id, CASE WHEN (SELECT v_mark_has_aliases FROM asset_link_va22ee9) THEN 9223372036854775807 ELSE 0 END AS last_id
            ) AS span
            CROSS JOIN dag_schedule_asset_alias_reference AS reference
            CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
            WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND emitted.event_id BETWEEN span.first_id AND span.last_id
          ) AS wanted
          CROSS JOIN asset_event AS e ON e.id = wanted.id
          WHERE e.timestamp > (SELECT v_mark_since FROM asset_link_va22ee9) AND NOT (e.asset_id IN (
            SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_va22ee9)) AS listed
          ))
        ) AS e
        WHERE NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_va22ee9)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
          AND (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_va22ee9) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
      ) AS own
      WHERE own.timestamp <= (SELECT v_doubt_until FROM asset_link_va22ee9)
    ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_va22ee9)
    ON CONFLICT DO NOTHING');
