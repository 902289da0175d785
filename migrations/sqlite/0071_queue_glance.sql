-- Made from sql/routines/read/queue_glance.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue_glance';

-- Says which assets have news for which Dags, from no more than the newest most_rows of each Dag's queue.
-- Writes nothing and locks nothing. Airflow 3.4.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_queue_glance', 1,
'SELECT ''AL002'' AS error_code, ''AL002: most_rows must be an integer'' AS error_message WHERE (:most_rows = CAST(:most_rows AS INTEGER)) IS NOT TRUE'),

('asset_link_queue_glance', 2,
'SELECT ''AL002'' AS error_code, ''AL002: most_rows must be from 0 to 2147483647'' AS error_message WHERE CAST(:most_rows AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_queue_glance', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> TRUE'),

('asset_link_queue_glance', 4,
'SELECT CASE WHEN (CASE WHEN CAST(:most_rows AS INTEGER) < 2147483647 THEN (SELECT 1 FROM asset_dag_run_queue LIMIT 1 OFFSET CAST(:most_rows AS INTEGER)) END) IS NOT NULL THEN (SELECT json_group_array(json_array(dag_id, length, newest, unconsumed)) AS sample
FROM (
  SELECT
    dag_id, length, newest,
    CASE WHEN NOT (CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
      THEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND dismissal.event_id = waiting.newest
      ) IS NOT NULL)
      ELSE FALSE
    END OR CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = waiting.dag_id)
      THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = waiting.dag_id AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND noted.event_id = waiting.newest) IS TRUE)
      ELSE TRUE
    END AND ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = waiting.newest
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)) THEN newest
    ELSE (
      SELECT MAX(older.asset_event_id)
      FROM asset_dag_run_queue AS older
      WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
        AND NOT (CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
          THEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND dismissal.event_id = older.asset_event_id
          ) IS NOT NULL)
          ELSE FALSE
        END OR CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = waiting.dag_id)
          THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = waiting.dag_id AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND noted.event_id = older.asset_event_id) IS TRUE)
          ELSE TRUE
        END AND ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = older.asset_event_id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL))
    ) END AS unconsumed
  FROM (
    SELECT target_dag_id AS dag_id, asset_id + 0 AS asset_id, COUNT(*) AS length, MAX(asset_event_id) AS newest
    FROM (SELECT queued.target_dag_id, queued.asset_id, queued.asset_event_id
    FROM dag
    CROSS JOIN asset_dag_run_queue AS queued ON queued.target_dag_id = dag.dag_id AND queued.asset_event_id > COALESCE((
      SELECT asset_event_id FROM asset_dag_run_queue WHERE target_dag_id = dag.dag_id
      ORDER BY asset_event_id DESC LIMIT 1 OFFSET CAST(:most_rows AS INTEGER)
    ), 0)) AS newest_rows
-- Grouped by the column itself, each row would be looked up from the index on asset_id.
    GROUP BY target_dag_id, asset_id + 0
  ) AS waiting
) AS sampled) ELSE (SELECT json_group_array(json_array(dag_id, length, newest, unconsumed)) AS sample
FROM (
  SELECT
    dag_id, length, newest,
    CASE WHEN NOT (CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
      THEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND dismissal.event_id = waiting.newest
      ) IS NOT NULL)
      ELSE FALSE
    END OR CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = waiting.dag_id)
      THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = waiting.dag_id AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND noted.event_id = waiting.newest) IS TRUE)
      ELSE TRUE
    END AND ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = waiting.newest
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)) THEN newest
    ELSE (
      SELECT MAX(older.asset_event_id)
      FROM asset_dag_run_queue AS older
      WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
        AND NOT (CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
          THEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND dismissal.event_id = older.asset_event_id
          ) IS NOT NULL)
          ELSE FALSE
        END OR CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = waiting.dag_id)
          THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = waiting.dag_id AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND noted.event_id = older.asset_event_id) IS TRUE)
          ELSE TRUE
        END AND ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = older.asset_event_id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL))
    ) END AS unconsumed
  FROM (
    SELECT target_dag_id AS dag_id, asset_id + 0 AS asset_id, COUNT(*) AS length, MAX(asset_event_id) AS newest
    FROM asset_dag_run_queue
-- Grouped by the column itself, each row would be looked up from the index on asset_id.
    GROUP BY target_dag_id, asset_id + 0
  ) AS waiting
) AS sampled) END AS sample');
