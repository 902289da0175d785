-- Made from sql/routines/render/fill_callback_request.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_fill_callback_request';

-- Puts a run's events into a waiting callback's request, in place of a placeholder.
-- The same as asset_link_fill_callback, for Airflow 3.0 and 3.1.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_fill_callback_request', 1,
'SELECT ''AL002'' AS error_code, ''AL002: callback_id must be an integer'' AS error_message WHERE (:callback_id = CAST(:callback_id AS INTEGER)) IS NOT TRUE'),

('asset_link_fill_callback_request', 2,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_fill_callback_request', 3,
'SELECT ''AL002'' AS error_code, ''AL002: placeholder must be text'' AS error_message WHERE :placeholder IS NULL'),

('asset_link_fill_callback_request', 4,
'SELECT ''AL002'' AS error_code, ''AL002: partition_keys must be true or false'' AS error_message WHERE (:partition_keys IN (0, 1)) IS NOT TRUE'),

('asset_link_fill_callback_request', 5,
'SELECT ''AL003'' AS error_code, ''AL003: fill_callback_request needs Airflow 3.0 or 3.1; later use fill_callback'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''callback_request'') WHERE name = ''callback_data'') <> TRUE'),

('asset_link_fill_callback_request', 6,
'SELECT ''AL002'' AS error_code, ''AL002: placeholder must not be empty'' AS error_message WHERE :placeholder = '''''),

('asset_link_fill_callback_request', 7,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_fill_callback_request', 8,
'SELECT ''AL001'' AS error_code, ''AL001: no such callback with that placeholder'' AS error_message WHERE NOT EXISTS (
  SELECT 1 FROM callback_request
  WHERE id = CAST(:callback_id AS INTEGER) AND REPLACE(CAST(callback_data AS TEXT), :placeholder, '''') <> CAST(callback_data AS TEXT)
)'),

('asset_link_fill_callback_request', 9,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v675a62 (one INTEGER PRIMARY KEY, v_event_count, v_fill_request_is_renderable, v_fill_request_may_fit, v_fill_request_is_filled, v_if_1, v_outcome)'),

('asset_link_fill_callback_request', 10,
'REPLACE INTO asset_link_v675a62 (one) VALUES (1)'),

('asset_link_fill_callback_request', 11,
'UPDATE asset_link_v675a62 SET (v_event_count, v_fill_request_is_renderable, v_fill_request_may_fit, v_fill_request_is_filled) = (SELECT COUNT(*), COUNT(CASE WHEN json_valid(e.extra) AND ltrim(e.extra) LIKE ''{%'' AND json_valid(asset.extra) AND ltrim(asset.extra) LIKE ''{%'' AND length(e.timestamp) IN (19, 26) THEN 1 END) = COUNT(*),
  COALESCE(SUM(length(CAST(e.extra AS BLOB)) + length(CAST(asset.extra AS BLOB)) + 200), 0)
    < 2 * 250000000,
  FALSE
FROM (SELECT event_id AS id FROM dagrun_asset_event WHERE unlikely(dag_run_id = CAST(:dag_run_id AS INTEGER))) AS wanted
CROSS JOIN asset_event AS e ON e.id = wanted.id
LEFT JOIN asset ON asset.id = e.asset_id)'),

('asset_link_fill_callback_request', 12,
'UPDATE asset_link_v675a62 SET (v_if_1) = (SELECT ((SELECT v_fill_request_is_renderable FROM asset_link_v675a62) AND (SELECT v_fill_request_may_fit FROM asset_link_v675a62)) IS TRUE)'),

('asset_link_fill_callback_request', 13,
'UPDATE callback_request SET callback_data = replace(callback_data, :placeholder, COALESCE((
    SELECT group_concat(COALESCE(trim(json_quote((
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
    )), ''"''), :placeholder))
    FROM (SELECT event_id AS id FROM dagrun_asset_event WHERE unlikely(dag_run_id = CAST(:dag_run_id AS INTEGER))) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    LEFT JOIN asset ON asset.id = e.asset_id
  ), ''''))
WHERE (rowid) IN (SELECT rowid FROM callback_request WHERE id = CAST(:callback_id AS INTEGER) LIMIT -(SELECT v_if_1 FROM asset_link_v675a62))'),

('asset_link_fill_callback_request', 14,
'UPDATE asset_link_v675a62 SET (v_fill_request_is_filled) = (SELECT TRUE) WHERE v_if_1'),

('asset_link_fill_callback_request', 15,
'UPDATE asset_link_v675a62 SET (v_outcome) = (SELECT CASE WHEN (SELECT v_fill_request_is_filled FROM asset_link_v675a62) THEN ''filled'' WHEN (SELECT v_fill_request_is_renderable FROM asset_link_v675a62) OR NOT (SELECT v_fill_request_may_fit FROM asset_link_v675a62) THEN ''too_large'' ELSE ''not_renderable'' END)'),

('asset_link_fill_callback_request', 16,
'SELECT (SELECT v_outcome FROM asset_link_v675a62) AS outcome, (SELECT v_event_count FROM asset_link_v675a62) AS event_count');
