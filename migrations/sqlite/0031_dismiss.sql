-- Made from sql/sqlite/dismiss.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_dismiss';

-- Notes that the events in the JSON array :event_ids need no run of the Dag, or with :undo that they do after all.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_dismiss', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message
WHERE :dag_id IS NULL'),

('asset_link_dismiss', 2,
'SELECT ''AL002'' AS error_code, ''AL002: event_ids must be text'' AS error_message
WHERE :event_ids IS NULL'),

('asset_link_dismiss', 3,
'SELECT ''AL002'' AS error_code, ''AL002: undo must be true or false'' AS error_message
WHERE (:undo IN (0, 1)) IS NOT TRUE'),

('asset_link_dismiss', 4,
'SELECT ''AL001'' AS error_code, ''AL001: no such Dag'' AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id)'),

('asset_link_dismiss', 5,
'DELETE  FROM asset_link_dismissal
WHERE dag_id = :dag_id AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE'),

('asset_link_dismiss', 6,
'DELETE  FROM asset_link_dismissal
-- Without IS TRUE, PostgreSQL makes this a join, and reads the whole list for each row.
WHERE dag_id = :dag_id AND (event_id IN (
  SELECT listed.value AS id FROM json_each(:event_ids) AS listed
)) IS TRUE AND :undo'),

('asset_link_dismiss', 7,
'SELECT changes() AS changed, :undo AS done'),

('asset_link_dismiss', 8,
'INSERT  INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
SELECT :dag_id, e.timestamp, e.id, strftime(''%Y-%m-%d %H:%M:%f000'', ''now''), :note
FROM (
  SELECT DISTINCT id FROM (SELECT listed.value AS id FROM json_each(:event_ids) AS listed) AS named
) AS wanted
-- Joins the event `e` by its key, and never the other way round.
CROSS JOIN asset_event AS e ON e.id = wanted.id
WHERE NOT ((
  SELECT 1 FROM asset_link_dismissal AS dismissal
  WHERE dismissal.dag_id = :dag_id AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
) IS NOT NULL)'),

('asset_link_dismiss', 9,
'SELECT changes() AS changed');
