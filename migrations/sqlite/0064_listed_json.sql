-- Made from sql/routines/render/listed_json.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_listed_json';

INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_listed_json', 1,
'SELECT ''AL002'' AS error_code, ''AL002: event_ids must be text'' AS error_message WHERE :event_ids IS NULL'),

('asset_link_listed_json', 2,
'SELECT ''AL002'' AS error_code, ''AL002: rest_api must be true or false'' AS error_message WHERE (:rest_api IN (0, 1)) IS NOT TRUE'),

('asset_link_listed_json', 3,
'SELECT ''AL002'' AS error_code, ''AL002: partition_keys must be true or false'' AS error_message WHERE (:partition_keys IN (0, 1)) IS NOT TRUE'),

('asset_link_listed_json', 4,
'SELECT ''AL002'' AS error_code, ''AL002: triggering must be true or false'' AS error_message WHERE (:triggering IN (0, 1)) IS NOT TRUE'),

('asset_link_listed_json', 5,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_vce358f (one INTEGER PRIMARY KEY, v_is_from_3_4, v_if_1, v_triggering)'),

('asset_link_listed_json', 6,
'REPLACE INTO asset_link_vce358f (one) VALUES (1)'),

('asset_link_listed_json', 7,
'UPDATE asset_link_vce358f SET (v_is_from_3_4) = (SELECT EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id''))'),

('asset_link_listed_json', 8,
'UPDATE asset_link_vce358f SET (v_if_1) = (SELECT (:triggering) IS TRUE)'),

('asset_link_listed_json', 9,
'UPDATE asset_link_vce358f SET (v_triggering) = (SELECT json_group_array((runs.dag_run_id * 4294967296 + (
    SELECT e.id
    FROM (SELECT 1 AS one) AS one
    CROSS JOIN dagrun_asset_event AS link ON unlikely(link.dag_run_id = runs.dag_run_id)
    CROSS JOIN asset_event AS e ON e.id = link.event_id
    ORDER BY e.timestamp DESC, e.id DESC
    LIMIT 1
  )))
  FROM (
    SELECT link.dag_run_id, MAX(e.timestamp) AS newest_at, MAX(e.id) AS highest_id
    FROM (
      SELECT listed.value AS id FROM json_each(:event_ids) AS listed
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    CROSS JOIN dagrun_asset_event AS link ON link.event_id = e.id
    GROUP BY link.dag_run_id
  ) AS runs
  WHERE (
    SELECT (runs.newest_at, runs.highest_id) >= (last_linked.timestamp, last_linked.id)
    FROM asset_event AS last_linked WHERE last_linked.id = (SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = runs.dag_run_id)
  )) WHERE v_if_1'),

('asset_link_listed_json', 10,
'SELECT CASE WHEN COUNT(*) FILTER (WHERE fits AND body IS NULL) = 0
  THEN ''['' || COALESCE(group_concat(body) FILTER (WHERE fits), '''') || '']''
END AS events,
  COUNT(CASE WHEN fits THEN 1 END) AS event_count,
  COALESCE(MIN(CASE WHEN NOT fits THEN place END) - 1, json_array_length(:event_ids)) AS ids_done
FROM (
  SELECT rendered.*,
    ROW_NUMBER() OVER so_far <= 9223372036854775807
      AND COALESCE(SUM(length(CAST(body AS BLOB))) OVER so_far, 0) - COALESCE(length(CAST(body AS BLOB)), 0) < 1000000 AS fits
  FROM (
    SELECT wanted.place,
      CASE WHEN json_valid(e.extra) AND ltrim(e.extra) LIKE ''{%'' AND json_valid(asset.extra) AND ltrim(asset.extra) LIKE ''{%'' AND length(e.timestamp) IN (19, 26) THEN (
        ''{"id":'' || e.id || '','' ||
        CASE
          WHEN :rest_api THEN (''"asset_id":'' || e.asset_id || '','' || ''"name":'' || json_quote(asset.name) || '',"uri":'' || json_quote(asset.uri) || '',"group":'' || json_quote(asset."group"))
          ELSE (''"asset":{'' || ''"name":'' || json_quote(asset.name) || '',"uri":'' || json_quote(asset.uri) || '',"group":'' || json_quote(asset."group") || '',"extra":'' || asset.extra || ''}'')
        END ||
        CASE
          WHEN :rest_api AND (SELECT v_is_from_3_4 FROM asset_link_vce358f) THEN ('',"source_task_instance_id":'' || json_quote((
            SELECT substr(digits, 1, 8) || ''-'' || substr(digits, 9, 4) || ''-'' || substr(digits, 13, 4) || ''-'' || substr(digits, 17, 4) || ''-'' || substr(digits, 21)
            FROM (SELECT (
              SELECT (SELECT source_task_instance_id FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULLIF('''', '''') AS source_task_instance_id) AS earlier_release
            ) AS digits)
          )))
          ELSE ''''
        END ||
        '','' || ''"extra":'' || e.extra ||
        '',"source_task_id":'' || json_quote(e.source_task_id) ||
        '',"source_dag_id":'' || json_quote(e.source_dag_id) ||
        '',"source_run_id":'' || json_quote(e.source_run_id) ||
        '',"source_map_index":'' || json_quote(e.source_map_index) ||
        '',"timestamp":"'' || REPLACE(replace(e.timestamp, '' '', ''T'') || ''Z'', ''.000000Z'', ''Z'') || ''"'' ||
        CASE WHEN :partition_keys THEN ('',"partition_key":'' || json_quote((
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULLIF('''', '''') AS partition_key) AS earlier_release
        ))) ELSE '''' END || '',"created_dagruns":['' || (
          SELECT COALESCE((
            SELECT group_concat((
              ''{"run_id":'' || json_quote(run.run_id) || '',"dag_id":'' || json_quote(run.dag_id) ||
              '',"logical_date":'' || CASE WHEN run.logical_date IS NULL THEN ''null'' ELSE (''"'' || REPLACE(replace(run.logical_date, '' '', ''T'') || ''Z'', ''.000000Z'', ''Z'') || ''"'') END ||
              '',"start_date":'' || CASE WHEN COALESCE(run.start_date, CASE WHEN NOT (SELECT v_is_from_3_4 FROM asset_link_vce358f) THEN COALESCE(run.queued_at, run.run_after) END) IS NULL THEN ''null'' ELSE (''"'' || REPLACE(replace(COALESCE(run.start_date, CASE WHEN NOT (SELECT v_is_from_3_4 FROM asset_link_vce358f) THEN COALESCE(run.queued_at, run.run_after) END), '' '', ''T'') || ''Z'', ''.000000Z'', ''Z'') || ''"'') END ||
              '',"end_date":'' || CASE WHEN run.end_date IS NULL THEN ''null'' ELSE (''"'' || REPLACE(replace(run.end_date, '' '', ''T'') || ''Z'', ''.000000Z'', ''Z'') || ''"'') END ||
              '',"state":'' || json_quote(run.state) ||
              '',"data_interval_start":'' || CASE WHEN run.data_interval_start IS NULL THEN ''null'' ELSE (''"'' || REPLACE(replace(run.data_interval_start, '' '', ''T'') || ''Z'', ''.000000Z'', ''Z'') || ''"'') END ||
              '',"data_interval_end":'' || CASE WHEN run.data_interval_end IS NULL THEN ''null'' ELSE (''"'' || REPLACE(replace(run.data_interval_end, '' '', ''T'') || ''Z'', ''.000000Z'', ''Z'') || ''"'') END ||
              CASE WHEN :partition_keys THEN ('',"partition_key":'' || json_quote(partition_key)) ELSE '''' END || CASE
                WHEN NOT :triggering THEN ''''
                WHEN ((run.id * 4294967296 + e.id) IN (
                  SELECT listed.value AS id FROM json_each((SELECT v_triggering FROM asset_link_vce358f)) AS listed
                )) THEN '',"triggering":true''
                ELSE '',"triggering":false''
              END || ''}''
            ))
            FROM (SELECT 1 AS one) AS one
            CROSS JOIN dagrun_asset_event AS link ON link.event_id = e.id
            CROSS JOIN dag_run AS run ON run.id = link.dag_run_id
          ), '''')
          FROM (SELECT NULLIF('''', '''') AS partition_key) AS before_3_2
        ) || '']}''
      ) END AS body
    FROM (SELECT listed.value AS id, (listed.key + 1) AS place FROM json_each(:event_ids) AS listed) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    LEFT JOIN asset ON asset.id = e.asset_id
    LIMIT 9223372036854775807 -- Or each is rendered again wherever it is named.
  ) AS rendered
  WINDOW so_far AS (ORDER BY place ROWS UNBOUNDED PRECEDING)
) AS page');
