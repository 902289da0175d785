-- Made from sql/routines/render/events_json.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_events_json';

INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_events_json', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_events_json', 2,
'SELECT ''AL002'' AS error_code, ''AL002: after_event_id must be an integer'' AS error_message WHERE (:after_event_id = CAST(:after_event_id AS INTEGER)) IS NOT TRUE'),

('asset_link_events_json', 3,
'SELECT ''AL002'' AS error_code, ''AL002: max_events must be an integer'' AS error_message WHERE (:max_events = CAST(:max_events AS INTEGER)) IS NOT TRUE'),

('asset_link_events_json', 4,
'SELECT ''AL002'' AS error_code, ''AL002: partition_keys must be true or false'' AS error_message WHERE (:partition_keys IN (0, 1)) IS NOT TRUE'),

('asset_link_events_json', 5,
'SELECT ''AL002'' AS error_code, ''AL002: max_events must be from 1 to 10000'' AS error_message WHERE CAST(:max_events AS INTEGER) NOT BETWEEN 1 AND 10000'),

('asset_link_events_json', 6,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_events_json', 7,
'SELECT CASE WHEN COUNT(*) FILTER (WHERE fits AND body IS NULL) = 0
  THEN ''['' || COALESCE(group_concat(body) FILTER (WHERE fits), '''') || '']''
END AS events,
  COUNT(CASE WHEN fits THEN 1 END) AS event_count,
  MAX(CASE WHEN fits THEN place END) AS last_event_id,
  COUNT(CASE WHEN NOT fits THEN 1 END) > 0 AS more
FROM (
  SELECT rendered.*,
    ROW_NUMBER() OVER so_far <= CAST(:max_events AS INTEGER)
      AND COALESCE(SUM(length(CAST(body AS BLOB))) OVER so_far, 0) - COALESCE(length(CAST(body AS BLOB)), 0) < 1000000 AS fits
  FROM (
    SELECT e.id AS place, link.event_id AS written,
      CASE WHEN json_valid(e.extra) AND ltrim(e.extra) LIKE ''{%'' AND json_valid(asset.extra) AND ltrim(asset.extra) LIKE ''{%'' AND length(e.timestamp) IN (19, 26) THEN (
        ''{"asset":{'' || ''"name":'' || json_quote(asset.name) || '',"uri":'' || json_quote(asset.uri) || '',"extra":'' || asset.extra || ''},'' ||
        ''"extra":'' || e.extra ||
        '',"source_task_id":'' || json_quote(e.source_task_id) ||
        '',"source_dag_id":'' || json_quote(e.source_dag_id) ||
        '',"source_run_id":'' || json_quote(e.source_run_id) ||
        '',"source_map_index":'' || json_quote(e.source_map_index) ||
        '',"timestamp":"'' || REPLACE(replace(e.timestamp, '' '', ''T'') || ''Z'', ''.000000Z'', ''Z'') || ''"'' ||
        CASE WHEN :partition_keys THEN ('',"partition_key":'' || json_quote((
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULLIF('''', '''') AS partition_key) AS earlier_release
        ))) ELSE '''' END || '',"source_aliases":'' || (
          SELECT json_group_array(json_object(''name'', alias.name))
          FROM asset_alias_asset_event AS source
          CROSS JOIN asset_alias AS alias ON alias.id = source.alias_id
          WHERE source.event_id = e.id
        ) || ''}''
      ) END AS body
    FROM dagrun_asset_event AS link
    CROSS JOIN asset_event AS e ON e.id = link.event_id
    LEFT JOIN asset ON asset.id = e.asset_id
    WHERE link.dag_run_id = CAST(:dag_run_id AS INTEGER) AND link.event_id > CAST(:after_event_id AS INTEGER)
    ORDER BY link.event_id
    LIMIT CAST(:max_events AS INTEGER) + 1
  ) AS rendered
  WINDOW so_far AS (ORDER BY place ROWS UNBOUNDED PRECEDING)
) AS page');
