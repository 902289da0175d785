-- Made from sql/routines/operate/requeue.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_requeue';

-- The same as asset_link_requeue_events, for one event. lookback_seconds has no effect.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_requeue', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message WHERE :dag_id IS NULL'),

('asset_link_requeue', 2,
'SELECT ''AL002'' AS error_code, ''AL002: event_id must be an integer'' AS error_message WHERE (:event_id = CAST(:event_id AS INTEGER)) IS NOT TRUE'),

('asset_link_requeue', 3,
'SELECT ''AL002'' AS error_code, ''AL002: unconsumed must be true or false'' AS error_message WHERE (:unconsumed IN (0, 1)) IS NOT TRUE'),

('asset_link_requeue', 4,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_requeue', 5,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_requeue', 6,
'SELECT ''AL003'' AS error_code, ''AL003: requeue needs Airflow 3'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_requeue', 7,
'SELECT ''AL001'' AS error_code, ''AL001: no such Dag'' AS error_message WHERE NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id)'),

('asset_link_requeue', 8,
'SELECT ''AL001'' AS error_code, ''AL001: no asset event has id '' || CAST(:event_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM asset_event WHERE id = CAST(:event_id AS INTEGER))'),

('asset_link_requeue', 9,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v9988c2 (one INTEGER PRIMARY KEY, v_event_ids, v_requeue_listed_queue_names_events, v_requeue_listed_last_run_at, v_requeue_listed_by_mark, v_requeue_listed_is_partitioned, v_queued, v_queued_ids, v_requeue_listed_needing_exceptions, v_requeue_listed_outliving_the_mark, v_requeue_listed_needing_rows, v_if_1)'),

('asset_link_requeue', 10,
'REPLACE INTO asset_link_v9988c2 (one) VALUES (1)'),

('asset_link_requeue', 11,
'UPDATE asset_link_v9988c2 SET (v_event_ids) = (SELECT (''['' || CAST(:event_id AS INTEGER) || '']''))'),

('asset_link_requeue', 12,
'UPDATE asset_link_v9988c2 SET (v_requeue_listed_queue_names_events) = (SELECT EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id''))'),

('asset_link_requeue', 13,
'UPDATE asset_link_v9988c2 SET (v_requeue_listed_last_run_at, v_requeue_listed_by_mark, v_requeue_listed_is_partitioned) = (SELECT CASE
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
END, :unconsumed AND NOT (SELECT v_requeue_listed_queue_names_events FROM asset_link_v9988c2),
  ((
    SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
    FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
  ) IS TRUE))'),

('asset_link_requeue', 14,
'UPDATE asset_link_v9988c2 SET (v_queued, v_queued_ids, v_requeue_listed_needing_exceptions, v_requeue_listed_outliving_the_mark, v_requeue_listed_needing_rows) = (WITH judged AS (
  SELECT e.id,
    (SELECT v_requeue_listed_by_mark FROM asset_link_v9988c2) AND (
      NOT COALESCE(e.state IN (''waiting'', ''owed''), e.timestamp > (SELECT v_requeue_listed_last_run_at FROM asset_link_v9988c2), TRUE)
-- A first run starts where the Dag subscribed.
      OR (e.state IS NULL AND (e.direct_since < e.timestamp OR e.alias_since < e.timestamp OR e.reference_since < e.timestamp) IS NOT TRUE)
-- Only an exception carries such an event through the upgrade to 3.4.
      OR (e.state = ''waiting'' AND e.timestamp <= (SELECT v_requeue_listed_last_run_at FROM asset_link_v9988c2)) IS TRUE
    ) AS needs_exception,
    (SELECT v_requeue_listed_by_mark FROM asset_link_v9988c2) AND CASE WHEN (SELECT v_requeue_listed_last_run_at FROM asset_link_v9988c2) IS NULL THEN
      (SELECT CASE WHEN linked_at > e.timestamp THEN linked_at ELSE e.timestamp END FROM asset_link_mark AS mark WHERE mark.dag_id = :dag_id)
        <= (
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
      AND NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS TRUE)
    END IS TRUE AS must_outlive_mark,
    CASE
      WHEN (SELECT v_requeue_listed_queue_names_events FROM asset_link_v9988c2) THEN NOT (
        SELECT EXISTS (
          SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_event_id = e.id
        )
        FROM (SELECT 0 AS asset_event_id) AS before_3_4
      )
-- Before 3.4, the asset''s row covers the events up to its time.
      ELSE (
        SELECT created_at >= e.timestamp
-- This row is the only sign that a Dag which has never run is older than its schedule rows.
          OR (:unconsumed AND (SELECT v_requeue_listed_last_run_at FROM asset_link_v9988c2) IS NULL AND created_at < (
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
          ))
        FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_id = e.asset_id
      ) IS NOT TRUE
    END AS needs_row
  FROM (
    SELECT e.id, e.asset_id, e.timestamp, COALESCE((SELECT state FROM asset_link_exception AS noted
      WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id), (
      SELECT CASE
        WHEN ((
          SELECT 1
          FROM asset_link_pause AS pause
          WHERE pause.dag_id = :dag_id AND CASE
            WHEN (
              SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN json_each(pause.asset_ids) AS listed
              WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
              LIMIT 1
            ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
            WHEN e.id > pause.after_id AND e.id <= pause.last_id
            THEN ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = :dag_id AND by_alias.created_at < e.timestamp
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)
          END
          LIMIT 1
        ) IS NOT NULL) THEN ''owed''
        WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN ''delivered''
        ELSE ''waiting''
      END
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = :dag_id AND e.timestamp > mark.since
    )) AS state,
      (
        SELECT MIN(created_at) FROM (SELECT dag_id, asset_id, ''direct'' AS route, created_at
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
        WHERE way.asset_id = e.asset_id AND way.route = ''direct''
      ) AS direct_since,
      (
        SELECT MIN(created_at) FROM (SELECT dag_id, asset_id, ''direct'' AS route, created_at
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
        WHERE way.asset_id = e.asset_id AND way.route = ''reference''
      ) AS reference_since,
      (
        SELECT MIN(created_at) FROM (SELECT dag_id, alias_id, created_at
        FROM dag_schedule_asset_alias_reference AS scheduled
        WHERE dag_id = :dag_id AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)) AS by_alias
        WHERE (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
      ) AS alias_since
    FROM (
      SELECT DISTINCT id FROM (
        SELECT listed.value AS id FROM json_each((SELECT v_event_ids FROM asset_link_v9988c2)) AS listed
      ) AS given
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    LIMIT 9223372036854775807 -- Or each column is worked out again wherever it is named.
  ) AS e
  WHERE CASE
    WHEN (e.state IN (''delivered'', ''taken'', ''replayed'', ''doubled'')) IS TRUE OR ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) THEN FALSE
    WHEN ((
      SELECT 1 FROM asset_link_dismissal AS dismissal
      WHERE dismissal.dag_id = :dag_id AND dismissal.event_at = +e.timestamp AND dismissal.event_id = e.id
    ) IS NOT NULL) THEN FALSE
    WHEN COALESCE(e.direct_since, e.alias_since, e.reference_since) IS NULL THEN FALSE
    WHEN (e.direct_since < e.timestamp OR e.alias_since < e.timestamp OR e.reference_since < e.timestamp) IS NOT TRUE AND e.state IS NULL AND NOT (
      EXISTS (
        SELECT 1 FROM asset_dag_run_queue AS queued
        WHERE queued.target_dag_id = :dag_id AND queued.asset_id = e.asset_id
          AND (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) <= e.timestamp
      )
      OR (
        SELECT 1 FROM asset_event AS earlier
        WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = earlier.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
        LIMIT 1
      ) IS NOT NULL
    ) THEN FALSE
    ELSE CASE
      WHEN NOT (SELECT v_requeue_listed_is_partitioned FROM asset_link_v9988c2) AND (
        SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
        FROM (SELECT NULL AS partition_key) AS earlier_release
      ) IS NOT NULL THEN ''partition_key''
      ELSE CASE
        WHEN (SELECT v_requeue_listed_is_partitioned FROM asset_link_v9988c2) THEN ''partitioned''
        WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN ''asset_deleted''
        WHEN (SELECT v_requeue_listed_queue_names_events FROM asset_link_v9988c2) OR :unconsumed THEN NULL
        ELSE COALESCE(
          CASE
            WHEN CASE
              WHEN e.direct_since < e.timestamp THEN ''direct''
              WHEN e.alias_since < e.timestamp THEN ''alias''
              WHEN e.reference_since < e.timestamp THEN ''reference''
              WHEN e.direct_since IS NOT NULL THEN ''direct''
              WHEN e.alias_since IS NOT NULL THEN ''alias''
              ELSE ''reference''
            END = ''reference'' THEN ''reference_ignored''
            WHEN CASE
              WHEN e.direct_since < e.timestamp THEN ''direct''
              WHEN e.alias_since < e.timestamp THEN ''alias''
              WHEN e.reference_since < e.timestamp THEN ''reference''
              WHEN e.direct_since IS NOT NULL THEN ''direct''
              WHEN e.alias_since IS NOT NULL THEN ''alias''
              ELSE ''reference''
            END = ''alias'' AND FALSE THEN ''alias_ignored''
          END,
          CASE WHEN e.timestamp <= (SELECT v_requeue_listed_last_run_at FROM asset_link_v9988c2) THEN ''window_passed'' END
        )
      END
    END IS NULL
  END
)
SELECT COUNT(*), json_group_array(id),
  (SELECT json_group_array(id) FROM judged WHERE needs_exception OR must_outlive_mark),
  (SELECT json_group_array(id) FROM judged WHERE must_outlive_mark),
  (SELECT json_group_array(id) FROM judged WHERE needs_row)
FROM judged
WHERE needs_exception OR must_outlive_mark OR needs_row)'),

('asset_link_requeue', 15,
'UPDATE asset_link_v9988c2 SET (v_if_1) = (SELECT ((SELECT v_requeue_listed_needing_exceptions FROM asset_link_v9988c2) <> ''[]'') IS TRUE)'),

('asset_link_requeue', 16,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''owed'', NULL
  FROM (
    SELECT :dag_id AS dag_id, e.id, e.timestamp FROM (
      SELECT listed.value AS id FROM json_each((SELECT v_requeue_listed_needing_exceptions FROM asset_link_v9988c2)) AS listed
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
  ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v9988c2)
  ON CONFLICT DO UPDATE SET state = ''owed'', dag_run_id = NULL'),

('asset_link_requeue', 17,
'UPDATE asset_link_v9988c2 SET (v_if_1) = (SELECT ((SELECT v_requeue_listed_outliving_the_mark FROM asset_link_v9988c2) <> ''[]'') IS TRUE)'),

('asset_link_requeue', 18,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state)
SELECT new_row.* FROM (
  SELECT :dag_id, e.timestamp, e.id, ''owed''
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_requeue_listed_outliving_the_mark FROM asset_link_v9988c2)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v9988c2)
  ON CONFLICT DO UPDATE SET again_at = strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')'),

('asset_link_requeue', 19,
'UPDATE asset_link_v9988c2 SET (v_if_1) = (SELECT (NOT (SELECT v_requeue_listed_queue_names_events FROM asset_link_v9988c2)) IS TRUE)'),

('asset_link_requeue', 20,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
SELECT new_row.* FROM (
  SELECT asset_id, target_dag_id, created_at FROM (
    SELECT e.asset_id, :dag_id AS target_dag_id, MAX(CASE WHEN e.timestamp <= (SELECT v_requeue_listed_last_run_at FROM asset_link_v9988c2) THEN (
      SELECT datetime(substr(previous, 1, 19), -(-1) || '' seconds'') || substr(previous, 20)
      FROM (SELECT (SELECT v_requeue_listed_last_run_at FROM asset_link_v9988c2) AS previous)
    ) ELSE e.timestamp END) AS created_at
    FROM (
      SELECT listed.value AS id FROM json_each((SELECT v_requeue_listed_needing_rows FROM asset_link_v9988c2)) AS listed
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    GROUP BY e.asset_id
  ) AS excluded
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v9988c2)
  ON CONFLICT DO UPDATE SET created_at = max(asset_dag_run_queue.created_at, excluded.created_at)'),

('asset_link_requeue', 21,
'SELECT answer.*, NOT (SELECT v_requeue_listed_queue_names_events FROM asset_link_v9988c2) AS done FROM (SELECT (SELECT v_queued FROM asset_link_v9988c2) AS queued) AS answer'),

('asset_link_requeue', 22,
'UPDATE asset_link_v9988c2 SET (v_if_1) = (SELECT ((SELECT v_requeue_listed_queue_names_events FROM asset_link_v9988c2)) IS TRUE)'),

('asset_link_requeue', 23,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
SELECT new_row.* FROM (
  SELECT e.asset_id, :dag_id, e.timestamp, e.id
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_requeue_listed_needing_rows FROM asset_link_v9988c2)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v9988c2)
  ON CONFLICT DO NOTHING'),

('asset_link_requeue', 24,
'SELECT (SELECT v_queued FROM asset_link_v9988c2) AS queued');
