-- Made from sql/routines/read/queue_waiting.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue_waiting';

-- Counts up to most_events of the queued events that a Dag has not had, and says when the oldest was queued.
-- Writes nothing and locks nothing. Airflow 3.4.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_queue_waiting', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message WHERE :dag_id IS NULL'),

('asset_link_queue_waiting', 2,
'SELECT ''AL002'' AS error_code, ''AL002: most_events must be an integer'' AS error_message WHERE (:most_events = CAST(:most_events AS INTEGER)) IS NOT TRUE'),

('asset_link_queue_waiting', 3,
'SELECT ''AL002'' AS error_code, ''AL002: most_events must be from 0 to 2147483647'' AS error_message WHERE CAST(:most_events AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_queue_waiting', 4,
'SELECT ''AL003'' AS error_code, ''AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> TRUE'),

('asset_link_queue_waiting', 5,
'SELECT COUNT(*) AS events, replace(MIN(created_at), '' '', ''T'') || ''Z'' AS oldest
FROM (
  SELECT created_at
  FROM asset_dag_run_queue
  WHERE target_dag_id = :dag_id AND NOT (CASE
    WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = :dag_id)
    THEN ((
      SELECT 1 FROM asset_link_dismissal AS dismissal
      WHERE dismissal.dag_id = :dag_id AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
    ) IS NOT NULL)
    ELSE FALSE
  END OR CASE
    WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = :dag_id)
    THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
      WHERE noted.dag_id = :dag_id AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
    ELSE TRUE
  END AND ((
    SELECT 1
    FROM dagrun_asset_event AS link
    WHERE link.event_id = asset_event_id
      AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
    ORDER BY link.event_id
    LIMIT 1
  ) IS NOT NULL))
  ORDER BY asset_event_id
  LIMIT CAST(:most_events AS INTEGER)
) AS waiting');
