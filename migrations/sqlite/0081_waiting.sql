-- Made from sql/routines/read/waiting.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_waiting';

-- Counts up to most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_waiting', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message WHERE :dag_id IS NULL'),

('asset_link_waiting', 2,
'SELECT ''AL002'' AS error_code, ''AL002: unconsumed must be true or false'' AS error_message WHERE (:unconsumed IN (0, 1)) IS NOT TRUE'),

('asset_link_waiting', 3,
'SELECT ''AL002'' AS error_code, ''AL002: most_events must be an integer'' AS error_message WHERE (:most_events = CAST(:most_events AS INTEGER)) IS NOT TRUE'),

('asset_link_waiting', 4,
'SELECT ''AL002'' AS error_code, ''AL002: most_events must be from 0 to 2147483647'' AS error_message WHERE CAST(:most_events AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_waiting', 5,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_waiting', 6,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> FALSE'),

('asset_link_waiting', 7,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v4552df (one INTEGER PRIMARY KEY, v_outlook_since, v_outlook_event_at, v_outlook_last_gain_at, v_outlook_earliest_gain_at, v_outlook_event_id, v_outlook_alias_event_id, v_outlook_assets, v_outlook_alias_assets, v_outlook_has_aliases, v_outlook_has_mark, v_outlook_is_partitioned, v_outlook_has_catchup, v_outlook_is_by_mark, v_outlook_is_by_queue)'),

('asset_link_waiting', 8,
'REPLACE INTO asset_link_v4552df (one) VALUES (1)'),

('asset_link_waiting', 9,
'UPDATE asset_link_v4552df SET (v_outlook_since, v_outlook_event_at, v_outlook_last_gain_at, v_outlook_earliest_gain_at,
v_outlook_event_id, v_outlook_alias_event_id, v_outlook_assets, v_outlook_alias_assets, v_outlook_has_aliases, v_outlook_has_mark, v_outlook_is_partitioned,
v_outlook_has_catchup, v_outlook_is_by_mark, v_outlook_is_by_queue) = (SELECT
  since,
  CASE WHEN mark_at >= since THEN mark_at ELSE since END AS event_at,
  last_gain_at,
  CASE WHEN last_gain_at IS NOT NULL THEN (SELECT CASE
    WHEN (
      SELECT MIN(created_at)
      FROM (
        SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
      ) AS schedule_row
      WHERE CASE kind
        WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
        WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
        WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
        WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
        ELSE TRUE
      END
    ) <= mark.linked_at THEN NULL
    WHEN mark.asset_ids = ''[]'' THEN (
      SELECT MIN(since)
      FROM (
        SELECT (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        ) AS since
        UNION ALL
        SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = :dag_id) >= (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        )) IS NOT TRUE
          THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = :dag_id) END
        UNION ALL
        SELECT (
          SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
            || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
          FROM (SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) AS instant)
        )
        FROM (
          SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = :dag_id GROUP BY asset_id
        ) AS queued
        WHERE queued.created_at < (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        )
      ) AS signs
    )
    ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = :dag_id AND created_at > mark.linked_at)
  END FROM asset_link_mark AS mark WHERE mark.dag_id = :dag_id) END
   AS earliest_gain_at,
  CASE WHEN mark_at >= since THEN mark_id ELSE 9223372036854775807 END AS event_id,
  COALESCE(alias_mark_id, 0) AS alias_event_id,
-- A Dag whose file is broken has no schedule rows, but may come back.
  CASE WHEN assets = ''[]'' AND is_broken THEN COALESCE(mark_assets, assets) ELSE assets END AS assets,
  (SELECT json_group_array(asset_id) FROM (SELECT DISTINCT resolved.asset_id
  FROM (SELECT dag_id, alias_id, created_at
  FROM dag_schedule_asset_alias_reference AS scheduled
  WHERE dag_id = :dag_id AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)) AS by_alias
  JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id) AS resolved) AS alias_assets,
  ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE) AS has_aliases,
  :unconsumed AND mark_at IS NOT NULL AS has_mark,
  ((
    SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
    FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
  ) IS TRUE) AS is_partitioned,
  FALSE AS has_catchup,
  :unconsumed AS is_by_mark,
  FALSE AS is_by_queue
FROM (
  SELECT kept.mark_at, kept.mark_id, kept.alias_mark_id, kept.mark_assets, kept.last_gain_at,
    COALESCE(CASE WHEN :unconsumed THEN kept.since END, COALESCE(
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = :dag_id LIMIT 1 OFFSET 1000) IS NULL
-- A Dag with few runs: read them all.
        THEN (
          SELECT MAX(+run_after)
          FROM dag_run
          WHERE dag_id = :dag_id AND run_type = ''asset_triggered'' AND +run_after < COALESCE((SELECT run_after FROM dag_run WHERE id = 0), ''9999-12-31 23:59:59.999999'')
        )
-- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
        ELSE (
          SELECT run_after
          FROM dag_run
          WHERE +dag_id = :dag_id AND run_type = ''asset_triggered'' AND run_after < COALESCE((SELECT run_after FROM dag_run WHERE id = 0), ''9999-12-31 23:59:59.999999'')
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
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              ELSE TRUE
            END
          ) AS since
          UNION ALL
          SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = :dag_id) >= (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              ELSE TRUE
            END
          )) IS NOT TRUE
            THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = :dag_id) END
          UNION ALL
          SELECT (
            SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
              || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
            FROM (SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) AS instant)
          )
          FROM (
            SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = :dag_id GROUP BY asset_id
          ) AS queued
          WHERE queued.created_at < (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              ELSE TRUE
            END
          )
        ) AS signs
      ) END,
      ''0001-01-01 00:00:00.000000''
    )) AS since,
    (SELECT json_group_array(asset_id) FROM (SELECT DISTINCT asset_id
    FROM (
      SELECT dag_id, asset_id, ''direct'' AS route, created_at
      FROM dag_schedule_asset_reference AS scheduled
      WHERE dag_id = :dag_id AND ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
      UNION ALL
      SELECT dag_id, asset.id, ''reference'', scheduled.created_at
      FROM dag_schedule_asset_name_reference AS scheduled
      JOIN asset ON asset.name = scheduled.name
      WHERE dag_id = :dag_id AND ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
      UNION ALL
      SELECT dag_id, asset.id, ''reference'', scheduled.created_at
      FROM dag_schedule_asset_uri_reference AS scheduled
      JOIN asset ON asset.uri = scheduled.uri
      WHERE dag_id = :dag_id AND ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
    ) AS subscription) AS own) AS assets,
    (SELECT is_stale AND has_import_errors FROM dag WHERE dag_id = :dag_id) IS TRUE AS is_broken
  FROM (SELECT 1 AS one) AS one
  LEFT JOIN (
    SELECT since, event_at AS mark_at, event_id AS mark_id, alias_event_id AS alias_mark_id, asset_ids AS mark_assets,
       CASE WHEN :unconsumed AND NOT FALSE THEN CASE WHEN mark.asset_ids IS NOT NULL AND ((SELECT created_at FROM dag_version WHERE dag_id = :dag_id ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE THEN (
        SELECT MAX(created_at) FROM (SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id) AS schedule_row
      ) END END
       AS last_gain_at
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = :dag_id
       AND NOT CASE
        WHEN ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
            UNION ALL
            SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        ) <= mark.linked_at THEN FALSE
        ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = :dag_id) > mark.linked_at
          AND NOT EXISTS (SELECT 1 FROM dag_run WHERE dag_id = :dag_id AND id <> 0 AND queued_at <= mark.linked_at)
      END IS TRUE
  ) AS kept ON TRUE
  LIMIT 1 -- Or each column is worked out again wherever it is named.
) AS found)'),

('asset_link_waiting', 10,
'SELECT COUNT(*) AS events, replace(MIN(since), '' '', ''T'') || ''Z'' AS oldest
FROM (
  SELECT COALESCE((SELECT again_at FROM asset_link_exception AS noted
    WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id), e.timestamp) AS since
  FROM (
    SELECT DISTINCT id FROM (
      SELECT id FROM (SELECT e.id, e.timestamp
      FROM (
        SELECT wanted.*, e.id, e.timestamp
        FROM (
          SELECT id AS asset_id, (SELECT v_outlook_event_at FROM asset_link_v4552df) AS since, ''9999-12-31 23:59:59.999999'' AS until
          FROM (SELECT listed.value AS id FROM json_each((SELECT v_outlook_assets FROM asset_link_v4552df)) AS listed) AS assets
        ) AS wanted
        CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
      ) AS e
      WHERE (e.timestamp > (SELECT v_outlook_event_at FROM asset_link_v4552df) OR e.id > (SELECT v_outlook_event_id FROM asset_link_v4552df)) LIMIT CAST(:most_events AS INTEGER)) AS on_assets
      UNION ALL
      SELECT id
      FROM (
        SELECT emitted.event_id AS id
        FROM dag_schedule_asset_alias_reference AS reference
        CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
        WHERE reference.dag_id = :dag_id AND emitted.event_id > CASE WHEN (SELECT v_outlook_has_mark FROM asset_link_v4552df) THEN (SELECT v_outlook_alias_event_id FROM asset_link_v4552df) ELSE 2147483647 END
        LIMIT CAST(:most_events AS INTEGER)
      ) AS through_aliases
      UNION ALL
-- With no mark, only time says where to look.
      SELECT id FROM (SELECT id FROM (SELECT wanted.*, e.id, e.timestamp
      FROM (
        SELECT id AS asset_id, (SELECT v_outlook_since FROM asset_link_v4552df) AS since, ''9999-12-31 23:59:59.999999'' AS until
        FROM (SELECT listed.value AS id FROM json_each((SELECT v_outlook_alias_assets FROM asset_link_v4552df)) AS listed) AS assets
        WHERE NOT (SELECT v_outlook_has_mark FROM asset_link_v4552df)
      ) AS wanted
      CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until) AS e WHERE timestamp > since LIMIT CAST(:most_events AS INTEGER)) AS on_aliases_assets
      UNION ALL
      SELECT id FROM (SELECT e.id, e.timestamp
      FROM asset_link_exception AS noted
      CROSS JOIN asset_event AS e ON e.id = noted.event_id
      WHERE noted.state = ''owed'' AND noted.dag_id = :dag_id AND e.timestamp = noted.event_at
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND TRUE LIMIT CAST(:most_events AS INTEGER)) AS owed
      UNION ALL
      SELECT e.id FROM (
        SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 500) AS newest
        UNION ALL
        SELECT swept_id + 1, swept_id + 10000 FROM asset_link_progress
      ) AS unswept
      CROSS JOIN asset_event AS e ON e.id BETWEEN unswept.first_id AND unswept.last_id
      WHERE CASE
        WHEN e.timestamp <= (SELECT v_outlook_since FROM asset_link_v4552df) THEN FALSE
        WHEN (e.asset_id IN (
          SELECT listed.value AS id FROM json_each((SELECT v_outlook_assets FROM asset_link_v4552df)) AS listed
        )) THEN (e.timestamp, e.id) <= ((SELECT v_outlook_event_at FROM asset_link_v4552df), (SELECT v_outlook_event_id FROM asset_link_v4552df))
        ELSE e.id <= (SELECT v_outlook_alias_event_id FROM asset_link_v4552df) AND ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = :dag_id AND TRUE
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL)
      END
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
          AND (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
    ) AS given
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE NOT (SELECT v_outlook_is_partitioned FROM asset_link_v4552df) AND CASE
    WHEN (SELECT state FROM asset_link_exception AS noted
      WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NOT NULL THEN
      (SELECT (noted.state = ''owed'' AND (noted.again_at IS NOT NULL OR NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL))) FROM asset_link_exception AS noted
        WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id)
      AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND ((SELECT v_outlook_is_by_mark FROM asset_link_v4552df) OR e.timestamp > (SELECT v_outlook_since FROM asset_link_v4552df))
    WHEN e.timestamp <= (SELECT v_outlook_since FROM asset_link_v4552df) OR ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) OR NOT (
      (e.asset_id IN (
        SELECT listed.value AS id FROM json_each((SELECT v_outlook_assets FROM asset_link_v4552df)) AS listed
      ))
      OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = :dag_id AND TRUE
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
          AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
        LIMIT 1
      ) IS NOT NULL)
    ) THEN FALSE
    WHEN CASE
      WHEN e.timestamp <= (SELECT v_outlook_since FROM asset_link_v4552df) THEN FALSE
      WHEN (e.asset_id IN (
        SELECT listed.value AS id FROM json_each((SELECT v_outlook_assets FROM asset_link_v4552df)) AS listed
      )) THEN (e.timestamp, e.id) <= ((SELECT v_outlook_event_at FROM asset_link_v4552df), (SELECT v_outlook_event_id FROM asset_link_v4552df))
      ELSE e.id <= (SELECT v_outlook_alias_event_id FROM asset_link_v4552df) AND TRUE
    END THEN (SELECT v_outlook_is_by_mark FROM asset_link_v4552df) AND (
      e.id > (SELECT swept_id FROM asset_link_progress) OR EXISTS (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id)
    )
    ELSE NOT
    CASE WHEN e.timestamp <= (SELECT v_outlook_last_gain_at FROM asset_link_v4552df)
      THEN (
        (
          SELECT 1
          FROM (
            SELECT way.asset_id, way.created_at,
              way.created_at <= mark.linked_at OR (way.asset_id IN (
                SELECT listed.value FROM asset_link_mark AS its_mark CROSS JOIN json_each(its_mark.asset_ids) AS listed WHERE its_mark.dag_id = :dag_id
              ))
-- It may have had the asset through an alias.
                OR EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_id = way.asset_id AND created_at < way.created_at)
                AS is_old
            FROM (SELECT dag_id, asset_id, ''direct'' AS route, created_at
            FROM dag_schedule_asset_reference AS scheduled
            WHERE dag_id = :dag_id AND ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            UNION ALL
            SELECT dag_id, asset.id, ''reference'', scheduled.created_at
            FROM dag_schedule_asset_name_reference AS scheduled
            JOIN asset ON asset.name = scheduled.name
            WHERE dag_id = :dag_id AND ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
            UNION ALL
            SELECT dag_id, asset.id, ''reference'', scheduled.created_at
            FROM dag_schedule_asset_uri_reference AS scheduled
            JOIN asset ON asset.uri = scheduled.uri
            WHERE dag_id = :dag_id AND ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)) AS way
            CROSS JOIN asset_link_mark AS mark
            WHERE mark.dag_id = :dag_id
            LIMIT 9223372036854775807 -- Or it is worked out again for each event.
          ) AS way
          WHERE way.asset_id = e.asset_id AND (way.is_old OR way.created_at < e.timestamp OR (SELECT v_outlook_earliest_gain_at FROM asset_link_v4552df) < e.timestamp)
          LIMIT 1
        ) IS NULL
        AND NOT ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = :dag_id AND (
            by_alias.created_at < e.timestamp OR (SELECT v_outlook_earliest_gain_at FROM asset_link_v4552df) IS NOT NULL
            OR by_alias.created_at <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = :dag_id)
          )
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL)
      )
      ELSE FALSE
    END
  END IS TRUE
  AND (
    TRUE
    OR (SELECT asset_id FROM asset_event WHERE id = e.id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = :dag_id)
    OR ((
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      WHERE by_alias.dag_id = :dag_id AND TRUE
        AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
      LIMIT 1
    ) IS NOT NULL)
  ) IS TRUE
  LIMIT CAST(:most_events AS INTEGER)
) AS waiting');
