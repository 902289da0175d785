-- Made from sql/routines/operate/replay.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_replay';

-- Has the Dag's next runs take the events in the JSON array event_ids, even those that it has had.
-- It passes over those that are dismissed or not on the Dag's schedule. A partitioned Dag gets none.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_replay', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message WHERE :dag_id IS NULL'),

('asset_link_replay', 2,
'SELECT ''AL002'' AS error_code, ''AL002: event_ids must be text'' AS error_message WHERE :event_ids IS NULL'),

('asset_link_replay', 3,
'SELECT ''AL001'' AS error_code, ''AL001: no such Dag'' AS error_message WHERE NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id)'),

('asset_link_replay', 4,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_vd8d44c (one INTEGER PRIMARY KEY, v_queue_names_events, v_chosen, v_queued, v_unrecorded_run_id, v_if_1)'),

('asset_link_replay', 5,
'REPLACE INTO asset_link_vd8d44c (one) VALUES (1)'),

('asset_link_replay', 6,
'UPDATE asset_link_vd8d44c SET (v_queue_names_events) = (SELECT EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id''))'),

('asset_link_replay', 7,
'UPDATE asset_link_vd8d44c SET (v_chosen, v_queued) = (SELECT json_group_array(e.id), COUNT(*)
FROM (
  SELECT DISTINCT id FROM (
    SELECT listed.value AS id FROM json_each(:event_ids) AS listed
  ) AS given
) AS wanted
CROSS JOIN asset_event AS e ON e.id = wanted.id
WHERE NOT ((
  SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
  FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
) IS TRUE) AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
  AND ((e.asset_id IN (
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
  )) OR ((
    SELECT 1
    FROM dag_schedule_asset_alias_reference AS by_alias
    WHERE by_alias.dag_id = :dag_id AND TRUE
      AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
      AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = :dag_id) IS NOT FALSE)
    LIMIT 1
  ) IS NOT NULL))
  AND NOT ((
    SELECT 1 FROM asset_link_dismissal AS dismissal
    WHERE dismissal.dag_id = :dag_id AND dismissal.event_at = +e.timestamp AND dismissal.event_id = e.id
  ) IS NOT NULL))'),

('asset_link_replay', 8,
'UPDATE asset_link_vd8d44c SET (v_unrecorded_run_id) = (SELECT MAX(run.id) FROM dag_run AS run
WHERE run.dag_id = :dag_id AND run.run_type = ''asset_triggered'' AND NOT ((
  SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
    run.id < mark.dag_run_id AND run.run_after <= mark.run_after
    AND (run.queued_at > mark.linked_at AND (
      SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
      FROM (SELECT ''0001-01-01 00:00:00.000000'' AS created_at) AS earlier_release
    ) > mark.linked_at) IS NOT TRUE
  ))
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = run.dag_id
) IS TRUE))'),

('asset_link_replay', 9,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id, again_at)
SELECT new_row.* FROM (
SELECT :dag_id, e.timestamp, e.id, ''owed'', (SELECT v_unrecorded_run_id FROM asset_link_vd8d44c), strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')
FROM (
  SELECT listed.value AS id FROM json_each((SELECT v_chosen FROM asset_link_vd8d44c)) AS listed
) AS wanted
CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE TRUE
ON CONFLICT DO UPDATE SET state = ''owed'', dag_run_id = (SELECT v_unrecorded_run_id FROM asset_link_vd8d44c), again_at = strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')'),

('asset_link_replay', 10,
'UPDATE asset_link_vd8d44c SET (v_if_1) = (SELECT (NOT (SELECT v_queue_names_events FROM asset_link_vd8d44c)) IS TRUE)'),

('asset_link_replay', 11,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
SELECT new_row.* FROM (
  SELECT DISTINCT e.asset_id, :dag_id, strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_chosen FROM asset_link_vd8d44c)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_vd8d44c)
  ON CONFLICT DO NOTHING'),

('asset_link_replay', 12,
'SELECT answer.*, NOT (SELECT v_queue_names_events FROM asset_link_vd8d44c) AS done FROM (SELECT (SELECT v_queued FROM asset_link_vd8d44c) AS queued) AS answer'),

('asset_link_replay', 13,
'UPDATE asset_link_vd8d44c SET (v_if_1) = (SELECT ((SELECT v_queue_names_events FROM asset_link_vd8d44c)) IS TRUE)'),

('asset_link_replay', 14,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
SELECT new_row.* FROM (
  SELECT e.asset_id, :dag_id, strftime(''%Y-%m-%d %H:%M:%f000'', ''now''), e.id
  FROM (
    SELECT listed.value AS id FROM json_each((SELECT v_chosen FROM asset_link_vd8d44c)) AS listed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_vd8d44c)
  ON CONFLICT DO NOTHING'),

('asset_link_replay', 15,
'SELECT (SELECT v_queued FROM asset_link_vd8d44c) AS queued');
