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
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v8ac592 (one INTEGER PRIMARY KEY, v_last_run_at, v_from)'),

('asset_link_waiting', 8,
'REPLACE INTO asset_link_v8ac592 (one) VALUES (1)'),

('asset_link_waiting', 9,
'UPDATE asset_link_v8ac592 SET (v_last_run_at) = (SELECT COALESCE(
  CASE
    WHEN (SELECT 1 FROM dag_run WHERE dag_id = :dag_id LIMIT 1 OFFSET 1000) IS NULL
-- A Dag with few runs: read them all.
    THEN (
      SELECT MAX(+run_after)
      FROM dag_run
      WHERE dag_id = :dag_id AND run_type = ''asset_triggered'' AND +run_after < ''9999-12-31 23:59:59.999999''
    )
-- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
    ELSE (
      SELECT run_after
      FROM dag_run
      WHERE +dag_id = :dag_id AND run_type = ''asset_triggered'' AND run_after < ''9999-12-31 23:59:59.999999''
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
))'),

('asset_link_waiting', 10,
'UPDATE asset_link_v8ac592 SET (v_from) = (SELECT COALESCE((
  SELECT (
    SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
      || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
    FROM (SELECT event_at AS instant)
  ) FROM asset_link_mark WHERE dag_id = :dag_id AND :unconsumed AND dag_run_id > 0
), (SELECT v_last_run_at FROM asset_link_v8ac592)))'),

('asset_link_waiting', 11,
'WITH source AS (
  SELECT asset_id, MAX(is_whole) AS is_whole
  FROM (
    SELECT asset_id, 1 AS is_whole FROM (SELECT DISTINCT asset_id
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
    ) AS subscription) AS whole
    UNION ALL
    SELECT resolved.asset_id, 0
    FROM dag_schedule_asset_alias_reference AS by_alias
    JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
    WHERE by_alias.dag_id = :dag_id
  ) AS ways
  WHERE NOT ((
    SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
    FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
  ) IS TRUE) AND (
    EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id)
    OR EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id AND NOT is_paused AND NOT is_stale)
  )
  GROUP BY asset_id
),
waiting AS (
-- A replayed event has waited only since it was asked for.
  SELECT COALESCE((SELECT again_at FROM asset_link_exception AS noted
    WHERE noted.dag_id = :dag_id AND noted.event_at = +late.timestamp AND noted.event_id = late.id), timestamp) AS instant
  FROM (
    SELECT e.id, e.timestamp
    FROM asset_link_exception AS noted
    CROSS JOIN asset_event AS e ON e.id = noted.event_id
    WHERE noted.state = ''owed'' AND noted.dag_id = :dag_id AND e.timestamp = noted.event_at
      AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND :unconsumed AND e.timestamp <= (SELECT v_from FROM asset_link_v8ac592)
      AND NOT ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE) AND (
        EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id)
        OR EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id AND NOT is_paused AND NOT is_stale)
      ) AND (NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) OR ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS TRUE))
    LIMIT CAST(:most_events AS INTEGER)
  ) AS late
  UNION ALL
  SELECT instant
  FROM (
    SELECT e.timestamp AS instant
    FROM source
    CROSS JOIN asset_event AS e ON e.asset_id = source.asset_id
    WHERE e.timestamp > (SELECT v_from FROM asset_link_v8ac592)
      AND (source.is_whole = 1 OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = :dag_id
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
          AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
        LIMIT 1
      ) IS NOT NULL))
      AND (
        SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
        FROM (SELECT NULL AS partition_key) AS earlier_release
      ) IS NULL
      AND (e.timestamp > (SELECT v_last_run_at FROM asset_link_v8ac592) OR (NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) OR ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS TRUE)))
      AND COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id), (
        SELECT CASE
          WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN ''delivered''
          ELSE ''waiting''
        END
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = :dag_id AND e.timestamp > mark.since
      )), ''waiting'') IN (''waiting'', ''owed'')
    LIMIT CAST(:most_events AS INTEGER)
  ) AS recent
  LIMIT CAST(:most_events AS INTEGER)
)
SELECT COUNT(*) AS events, replace(MIN(instant), '' '', ''T'') || ''Z'' AS oldest FROM waiting');
