-- Made from sql/routines/operate/dismiss.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_dismiss';

-- Notes that the events in the JSON array event_ids need no run of the Dag, and takes them out of its queue.
-- With undo, it puts them back.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_dismiss', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message WHERE :dag_id IS NULL'),

('asset_link_dismiss', 2,
'SELECT ''AL002'' AS error_code, ''AL002: event_ids must be text'' AS error_message WHERE :event_ids IS NULL'),

('asset_link_dismiss', 3,
'SELECT ''AL002'' AS error_code, ''AL002: undo must be true or false'' AS error_message WHERE (:undo IN (0, 1)) IS NOT TRUE'),

('asset_link_dismiss', 4,
'SELECT ''AL001'' AS error_code, ''AL001: no such Dag'' AS error_message WHERE NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id)'),

('asset_link_dismiss', 5,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v15b03b (one INTEGER PRIMARY KEY, v_queue_names_events, v_before, v_to_queue, v_if_1, v_last_run_at, v_changed, v_may_take_rows, v_needs_several_assets, v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow, v_mark_assets, v_mark_has_aliases, v_if_2, v_assets_with_news)'),

('asset_link_dismiss', 6,
'REPLACE INTO asset_link_v15b03b (one) VALUES (1)'),

('asset_link_dismiss', 7,
'UPDATE asset_link_v15b03b SET (v_queue_names_events) = (SELECT EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id''))'),

('asset_link_dismiss', 8,
'DELETE FROM asset_link_dismissal
WHERE dag_id = :dag_id AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE'),

('asset_link_dismiss', 9,
'UPDATE asset_link_v15b03b SET (v_before, v_to_queue) = (SELECT COUNT(*), ''[]'' FROM asset_link_dismissal WHERE dag_id = :dag_id)'),

('asset_link_dismiss', 10,
'UPDATE asset_link_v15b03b SET (v_if_1) = (SELECT (:undo) IS TRUE)'),

('asset_link_dismiss', 11,
'UPDATE asset_link_v15b03b SET (v_to_queue) = (SELECT json_group_array(e.id)
  FROM (
    SELECT DISTINCT id FROM (
      SELECT listed.value AS id FROM json_each(:event_ids) AS listed
    ) AS given
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE (SELECT state = ''dismissed'' AND was_queued FROM asset_link_exception AS noted
    WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id)
    AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1) WHERE v_if_1'),

('asset_link_dismiss', 12,
'DELETE FROM asset_link_dismissal
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_dismissal WHERE dag_id = :dag_id AND (event_id IN (
    SELECT listed.value AS id FROM json_each(:event_ids) AS listed
  )) IS TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b))'),

('asset_link_dismiss', 13,
'UPDATE asset_link_exception SET state = ''owed'', was_queued = NULL
 
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id = :dag_id AND state = ''dismissed'' AND (event_id IN (
    SELECT listed.value AS id FROM json_each(:event_ids) AS listed
  )) IS TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b))'),

('asset_link_dismiss', 14,
'UPDATE asset_link_v15b03b SET (v_if_1) = (SELECT (NOT :undo) IS TRUE)'),

('asset_link_dismiss', 15,
'INSERT INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
SELECT new_row.* FROM (
  SELECT :dag_id, e.timestamp, e.id, strftime(''%Y-%m-%d %H:%M:%f000'', ''now''), :note
  FROM (
    SELECT DISTINCT id FROM (
      SELECT listed.value AS id FROM json_each(:event_ids) AS listed
    ) AS given
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b)
  ON CONFLICT DO NOTHING'),

('asset_link_dismiss', 16,
'UPDATE asset_link_v15b03b SET (v_last_run_at) = (SELECT CASE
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
  END) WHERE v_if_1'),

('asset_link_dismiss', 17,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''dismissed'', NULL
  FROM (
    SELECT :dag_id AS dag_id, e.id, e.timestamp
    FROM (
      SELECT DISTINCT id FROM (
        SELECT listed.value AS id FROM json_each(:event_ids) AS listed
      ) AS given
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    WHERE (NOT ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) OR ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
      WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS TRUE)) AND (
      COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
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
      )) IN (''waiting'', ''owed''), e.timestamp > (SELECT v_last_run_at FROM asset_link_v15b03b), TRUE)
      OR (
        SELECT EXISTS (
          SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_event_id = e.id
        )
        FROM (SELECT 0 AS asset_event_id) AS before_3_4
      )
    )
  ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b)
  ON CONFLICT DO UPDATE SET state = ''dismissed'', dag_run_id = NULL'),

('asset_link_dismiss', 18,
'UPDATE asset_link_exception
  SET was_queued = CASE
    WHEN (SELECT v_queue_names_events FROM asset_link_v15b03b) THEN (
      SELECT EXISTS (
        SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_event_id = asset_link_exception.event_id
      )
      FROM (SELECT 0 AS asset_event_id) AS before_3_4
    )
    ELSE EXISTS (
      SELECT 1 FROM asset_dag_run_queue
      WHERE target_dag_id = :dag_id AND asset_id = (SELECT asset_id FROM asset_event WHERE id = asset_link_exception.event_id)
    )
  END
 
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id = :dag_id AND state = ''dismissed'' AND was_queued IS NULL AND (event_id IN (
    SELECT listed.value AS id FROM json_each(:event_ids) AS listed
  )) IS TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b))'),

('asset_link_dismiss', 19,
'UPDATE asset_link_v15b03b SET (v_changed) = (SELECT ABS(COUNT(*) - (SELECT v_before FROM asset_link_v15b03b)) FROM asset_link_dismissal WHERE dag_id = :dag_id)'),

('asset_link_dismiss', 20,
'UPDATE asset_link_v15b03b SET (v_may_take_rows, v_needs_several_assets) = (SELECT NOT :undo AND NOT (SELECT v_queue_names_events FROM asset_link_v15b03b) AND (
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
) IS NOT NULL
  AND EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id),
  (SELECT (SELECT MAX(fullkey LIKE ''%.all[1]'') FROM json_tree(asset_expression)) FROM dag AS asked WHERE asked.dag_id = :dag_id) IS TRUE)'),

('asset_link_dismiss', 21,
'UPDATE asset_link_v15b03b SET (v_if_1) = (SELECT ((SELECT v_may_take_rows FROM asset_link_v15b03b)) IS TRUE)'),

('asset_link_dismiss', 22,
'UPDATE asset_link_v15b03b SET (v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow) = (SELECT since, event_at, event_id, alias_event_id, shared_up_to
  FROM asset_link_mark WHERE dag_id = :dag_id) WHERE v_if_1'),

('asset_link_dismiss', 23,
'UPDATE asset_link_v15b03b SET (v_mark_assets, v_mark_has_aliases) = (SELECT json_group_array(asset_id), ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
  FROM (
    SELECT DISTINCT asset_id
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
    ) AS subscription
  ) AS assets) WHERE v_if_1'),

('asset_link_dismiss', 24,
'UPDATE asset_link_v15b03b SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v15b03b) AND ((SELECT v_mark_since FROM asset_link_v15b03b) IS NULL) IS TRUE)'),

('asset_link_dismiss', 25,
'UPDATE asset_link_v15b03b SET (v_mark_since) = (SELECT COALESCE(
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
    )) WHERE v_if_2'),

('asset_link_dismiss', 26,
'UPDATE asset_link_v15b03b SET (v_mark_event_at, v_mark_event_id, v_mark_alias_event_id) = (SELECT (SELECT v_mark_since FROM asset_link_v15b03b), 9223372036854775807, 0) WHERE v_if_2'),

('asset_link_dismiss', 27,
'UPDATE asset_link_v15b03b SET (v_assets_with_news) = (SELECT json_group_array(asset_id)
  FROM (SELECT DISTINCT e.asset_id FROM (
    SELECT id
    FROM (
      SELECT e.id, e.timestamp
      FROM (
        SELECT e.id, e.timestamp
        FROM (
          SELECT wanted.*, e.id, e.timestamp
          FROM (
            SELECT id AS asset_id, (SELECT v_mark_event_at FROM asset_link_v15b03b) AS since, ''9999-12-31 23:59:59.999999'' AS until
            FROM (SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_v15b03b)) AS listed) AS assets
          ) AS wanted
          CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
        ) AS e
        WHERE (e.timestamp > (SELECT v_mark_event_at FROM asset_link_v15b03b) OR e.id > (SELECT v_mark_event_id FROM asset_link_v15b03b))
        UNION ALL
        SELECT e.id, e.timestamp
        FROM (
          SELECT DISTINCT emitted.event_id AS id
          FROM (
            SELECT (SELECT v_mark_alias_event_id FROM asset_link_v15b03b) + 1 AS first_id, CASE WHEN (SELECT v_mark_has_aliases FROM asset_link_v15b03b) THEN 9223372036854775807 ELSE 0 END AS last_id
          ) AS span
          CROSS JOIN dag_schedule_asset_alias_reference AS reference
          CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
          WHERE reference.dag_id = :dag_id AND emitted.event_id BETWEEN span.first_id AND span.last_id
        ) AS wanted
        CROSS JOIN asset_event AS e ON e.id = wanted.id
        WHERE e.timestamp > (SELECT v_mark_since FROM asset_link_v15b03b) AND NOT (e.asset_id IN (
          SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_v15b03b)) AS listed
        ))
      ) AS e
      WHERE NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
        AND (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = :dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
      UNION ALL
      SELECT e.id, e.timestamp
      FROM asset_link_exception AS noted
      CROSS JOIN asset_event AS e ON e.id = noted.event_id
      WHERE noted.state = ''owed'' AND noted.dag_id = :dag_id AND e.timestamp = noted.event_at
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND (noted.state = ''owed'' AND (noted.again_at IS NOT NULL OR NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)))
    ) AS owed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id) AS with_news) WHERE v_if_1'),

('asset_link_dismiss', 28,
'DELETE FROM asset_dag_run_queue
 
WHERE (rowid) IN (SELECT rowid FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND ((SELECT v_needs_several_assets FROM asset_link_v15b03b) OR (SELECT v_assets_with_news FROM asset_link_v15b03b) = ''[]'')
    AND NOT ((asset_id IN (
      SELECT listed.value AS id FROM json_each((SELECT v_assets_with_news FROM asset_link_v15b03b)) AS listed
    )) IS TRUE) LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b))'),

('asset_link_dismiss', 29,
'UPDATE asset_link_mark SET withdrawn_at = strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE dag_id = :dag_id LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b))'),

('asset_link_dismiss', 30,
'UPDATE asset_link_v15b03b SET (v_if_1) = (SELECT (NOT (SELECT v_queue_names_events FROM asset_link_v15b03b)) IS TRUE)'),

('asset_link_dismiss', 31,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
SELECT new_row.* FROM (
  SELECT DISTINCT e.asset_id, :dag_id, strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_to_queue FROM asset_link_v15b03b)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b)
  ON CONFLICT DO NOTHING'),

('asset_link_dismiss', 32,
'SELECT answer.*, NOT (SELECT v_queue_names_events FROM asset_link_v15b03b) AS done FROM (SELECT (SELECT v_changed FROM asset_link_v15b03b) AS changed) AS answer'),

('asset_link_dismiss', 33,
'UPDATE asset_link_v15b03b SET (v_if_1) = (SELECT ((SELECT v_queue_names_events FROM asset_link_v15b03b)) IS TRUE)'),

('asset_link_dismiss', 34,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
SELECT new_row.* FROM (
  SELECT e.asset_id, :dag_id, strftime(''%Y-%m-%d %H:%M:%f000'', ''now''), e.id
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_to_queue FROM asset_link_v15b03b)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b)
  ON CONFLICT DO NOTHING'),

('asset_link_dismiss', 35,
'UPDATE asset_link_v15b03b SET (v_if_1) = (SELECT ((SELECT v_queue_names_events FROM asset_link_v15b03b) AND NOT :undo) IS TRUE)'),

('asset_link_dismiss', 36,
'DELETE FROM asset_dag_run_queue
WHERE (rowid) IN (SELECT rowid FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND (asset_event_id IN (
    SELECT listed.value AS id FROM json_each(:event_ids) AS listed
  )) IS TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v15b03b))'),

('asset_link_dismiss', 37,
'SELECT (SELECT v_changed FROM asset_link_v15b03b) AS changed');
