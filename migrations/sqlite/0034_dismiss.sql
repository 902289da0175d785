-- Made from sql/rules/dismiss.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_dismiss';

-- Notes that the events in the JSON array event_ids need no run of the Dag, or with undo that they do after all.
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
'DELETE FROM asset_link_dismissal
WHERE dag_id = :dag_id AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE'),

('asset_link_dismiss', 6,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_vc94353 (one INTEGER PRIMARY KEY, v_before, v_if_1, v_last_run_at, v_changed)'),

('asset_link_dismiss', 7,
'REPLACE INTO asset_link_vc94353 (one) VALUES (1)'),

('asset_link_dismiss', 8,
'UPDATE asset_link_vc94353 SET (v_before) = (SELECT COUNT(*) FROM asset_link_dismissal WHERE dag_id = :dag_id)'),

('asset_link_dismiss', 9,
'UPDATE asset_link_vc94353 SET (v_if_1) = (SELECT (:undo) IS TRUE)'),

('asset_link_dismiss', 10,
'DELETE FROM asset_link_dismissal WHERE dag_id = :dag_id AND (event_id IN (
    SELECT listed.value AS id FROM json_each(:event_ids) AS listed
  )) IS TRUE AND (SELECT v_if_1 FROM asset_link_vc94353)'),

('asset_link_dismiss', 11,
'UPDATE asset_link_exception SET state = ''owed'' WHERE dag_id = :dag_id AND state = ''dismissed'' AND (event_id IN (
    SELECT listed.value AS id FROM json_each(:event_ids) AS listed
  )) IS TRUE AND (SELECT v_if_1 FROM asset_link_vc94353)'),

('asset_link_dismiss', 12,
'UPDATE asset_link_vc94353 SET (v_if_1) = (SELECT (NOT :undo) IS TRUE)'),

('asset_link_dismiss', 13,
'INSERT INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
SELECT new_row.* FROM (
  SELECT :dag_id, e.timestamp, e.id, strftime(''%Y-%m-%d %H:%M:%f000'', ''now''), :note
  FROM (
    SELECT DISTINCT id FROM (SELECT listed.value AS id FROM json_each(:event_ids) AS listed) AS named
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS new_row WHERE (SELECT v_if_1 FROM asset_link_vc94353)
  ON CONFLICT DO NOTHING'),

('asset_link_dismiss', 14,
'UPDATE asset_link_vc94353 SET (v_last_run_at) = (SELECT CASE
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

('asset_link_dismiss', 15,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''dismissed'', NULL
  FROM (
    SELECT :dag_id AS dag_id, e.id, e.timestamp
    FROM (
      SELECT DISTINCT id FROM (SELECT listed.value AS id FROM json_each(:event_ids) AS listed) AS named
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    WHERE NOT ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) AND COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
      WHERE noted.dag_id = :dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
      SELECT CASE
        WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN ''delivered''
        ELSE ''waiting''
      END
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = :dag_id AND e.timestamp > mark.since
    )) IN (''waiting'', ''owed''), e.timestamp > (SELECT v_last_run_at FROM asset_link_vc94353), TRUE)
  ) AS chosen
) AS new_row WHERE (SELECT v_if_1 FROM asset_link_vc94353)
  ON CONFLICT (dag_id, event_at, event_id) DO UPDATE SET state = ''dismissed'', dag_run_id = NULL'),

('asset_link_dismiss', 16,
'UPDATE asset_link_vc94353 SET (v_changed) = (SELECT ABS(COUNT(*) - (SELECT v_before FROM asset_link_vc94353)) FROM asset_link_dismissal WHERE dag_id = :dag_id)'),

('asset_link_dismiss', 17,
'SELECT (SELECT v_changed FROM asset_link_vc94353) AS changed');
