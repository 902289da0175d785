-- Made from sql/routines/link/window.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_window';

-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_window', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_window', 2,
'SELECT ''AL002'' AS error_code, ''AL002: include_backlog must be true or false'' AS error_message WHERE (:include_backlog IN (0, 1)) IS NOT TRUE'),

('asset_link_window', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_window', 4,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> FALSE'),

('asset_link_window', 5,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_window', 6,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT ((
    SELECT (
      SELECT CASE
        WHEN run.run_type <> ''asset_triggered'' THEN ''the run is not asset-triggered''
        WHEN partition_key IS NOT NULL THEN ''the run is partitioned; use the partition rule''
      END
      FROM dag_run AS run
      WHERE run.id = CAST(:dag_run_id AS INTEGER)
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  )) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_window', 7,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v216494 (one INTEGER PRIMARY KEY, v_dag_id, v_run_after, v_links, v_if_1, v_lower_bound, v_upper_bound)'),

('asset_link_window', 8,
'REPLACE INTO asset_link_v216494 (one) VALUES (1)'),

('asset_link_window', 9,
'UPDATE asset_link_v216494 SET (v_dag_id, v_run_after) = (SELECT dag_id, run_after FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_window', 10,
'UPDATE asset_link_v216494 SET (v_links) = (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_window', 11,
'UPDATE asset_link_v216494 SET (v_if_1) = (SELECT ((SELECT v_links FROM asset_link_v216494) > 0) IS TRUE)'),

('asset_link_window', 12,
'SELECT answer.*, TRUE AS done FROM (SELECT 0 AS linked, (SELECT v_links FROM asset_link_v216494) AS consumed) AS answer WHERE (SELECT v_if_1 FROM asset_link_v216494)'),

('asset_link_window', 13,
'UPDATE asset_link_v216494 SET (v_lower_bound, v_upper_bound) = (SELECT lower_bound, upper_bound
FROM (
  SELECT
-- The first-run floor counts direct references only, and a previous run replaces it even when that run is the older of the two.
    COALESCE(
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_v216494) LIMIT 1 OFFSET 1000) IS NULL
-- A Dag with few runs: read them all.
        THEN (
          SELECT MAX(+run_after)
          FROM dag_run
          WHERE dag_id = (SELECT v_dag_id FROM asset_link_v216494) AND run_type = ''asset_triggered'' AND +run_after < (SELECT v_run_after FROM asset_link_v216494)
        )
-- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
        ELSE (
          SELECT run_after
          FROM dag_run
          WHERE +dag_id = (SELECT v_dag_id FROM asset_link_v216494) AND run_type = ''asset_triggered'' AND run_after < (SELECT v_run_after FROM asset_link_v216494)
          ORDER BY run_after DESC
          LIMIT 1
        )
      END,
      CASE WHEN NOT :include_backlog THEN
        (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v216494))
      END,
      ''0001-01-01 00:00:00.000000''
    ) AS lower_bound,
-- Airflow sets run_after to the end of the window.
    (SELECT v_run_after FROM asset_link_v216494) AS upper_bound
) AS bounds)'),

('asset_link_window', 14,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
SELECT CAST(:dag_run_id AS INTEGER), selected.id
FROM (
  SELECT e.id, e.timestamp
  FROM (
    SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v216494)
  ) AS wanted
-- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
  CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
  WHERE e.timestamp > (SELECT v_lower_bound FROM asset_link_v216494) AND e.timestamp <= (SELECT v_upper_bound FROM asset_link_v216494)
  UNION ALL
  SELECT e.id, e.timestamp
  FROM (
    SELECT DISTINCT emitted.event_id AS id
    FROM (
      WITH glance AS (
        SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) = 50000 AS cut_short
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            WITH RECURSIVE found (asset_id) AS (
-- SQLite would take every step before it looked at a condition further out.
              SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
              WHERE ((
                SELECT 1
                FROM dag_schedule_asset_alias_reference AS reference
                CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_v216494)
                LIMIT 1 OFFSET 200
              ) IS NOT NULL)
              UNION ALL
              SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
              FROM found
              WHERE found.asset_id IS NOT NULL
            )
            SELECT found.asset_id + step.column1 AS asset_id
            FROM found
            CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
            WHERE found.asset_id IS NOT NULL
          ) AS wanted
-- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
          CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
          WHERE e.timestamp > (SELECT v_lower_bound FROM asset_link_v216494) AND e.timestamp <= (SELECT v_upper_bound FROM asset_link_v216494)
          LIMIT 50000
        ) AS bounded
      ),
      whole_window AS (
        SELECT MIN(id) AS first_id, MAX(id) AS last_id
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            WITH RECURSIVE found (asset_id) AS (
-- SQLite would take every step before it looked at a condition further out.
              SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
              WHERE (SELECT CASE WHEN cut_short THEN ((
                SELECT 1
                FROM dag_schedule_asset_alias_reference AS reference
                CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_v216494)
                LIMIT 1 OFFSET 20000
              ) IS NOT NULL) END FROM glance)
              UNION ALL
              SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
              FROM found
              WHERE found.asset_id IS NOT NULL
            )
            SELECT found.asset_id + step.column1 AS asset_id
            FROM found
            CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
            WHERE found.asset_id IS NOT NULL
          ) AS wanted
-- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
          CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
          WHERE e.timestamp > (SELECT v_lower_bound FROM asset_link_v216494) AND e.timestamp <= (SELECT v_upper_bound FROM asset_link_v216494)
          LIMIT 9223372036854775807
        ) AS bounded
      )
      SELECT
        COALESCE(CASE WHEN cut_short THEN whole_window.first_id ELSE glance.first_id END, 0) AS first_id,
        CASE
          WHEN cut_short THEN COALESCE(whole_window.last_id, 9223372036854775807)
          WHEN glance.last_id IS NOT NULL THEN glance.last_id
          WHEN NOT ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS reference
            CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
            WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_v216494)
            LIMIT 1 OFFSET 200
          ) IS NOT NULL) THEN 9223372036854775807
        END AS last_id
      FROM glance CROSS JOIN whole_window
    ) AS span
    CROSS JOIN dag_schedule_asset_alias_reference AS reference
    CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
    WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_v216494) AND emitted.event_id BETWEEN span.first_id AND span.last_id
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE e.timestamp > (SELECT v_lower_bound FROM asset_link_v216494) AND e.timestamp <= (SELECT v_upper_bound FROM asset_link_v216494)
    AND e.asset_id NOT IN (
      SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v216494)
    )
) AS selected'),

('asset_link_window', 15,
'UPDATE asset_link_v216494 SET (v_links) = (SELECT changes())'),

('asset_link_window', 16,
'SELECT (SELECT v_links FROM asset_link_v216494) AS linked, (SELECT v_links FROM asset_link_v216494) AS consumed');
