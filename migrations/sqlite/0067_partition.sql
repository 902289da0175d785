-- Made from sql/routines/link/partition.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_partition';

-- Links a run to the events logged for one asset_partition_dag_run. Airflow 3.2 on.
-- The caller marks the partition as fired.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_partition', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_partition', 2,
'SELECT ''AL002'' AS error_code, ''AL002: partition_run_id must be an integer'' AS error_message WHERE (:partition_run_id = CAST(:partition_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_partition', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the partition rule needs Airflow 3.2 or later'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_partition_dag_run'') WHERE name = ''id'') <> TRUE'),

('asset_link_partition', 4,
'SELECT ''AL001'' AS error_code, ''AL001: no partition has id '' || CAST(:partition_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM asset_partition_dag_run WHERE id = CAST(:partition_run_id AS INTEGER))'),

('asset_link_partition', 5,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_partition', 6,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT ((
    SELECT (
      SELECT (
        SELECT CASE
          WHEN run.run_type <> ''asset_triggered'' THEN ''the run is not asset-triggered''
          WHEN target_dag_id <> run.dag_id THEN ''the partition belongs to another Dag''
          WHEN created_dag_run_id <> run.id THEN ''the partition has fired for another run''
        END
        FROM asset_partition_dag_run
        WHERE id = CAST(:partition_run_id AS INTEGER)
      )
      FROM dag_run AS run
      WHERE run.id = CAST(:dag_run_id AS INTEGER)
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  )) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_partition', 7,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_ve31a39 (one INTEGER PRIMARY KEY, v_dag_id, v_run_after, v_links, v_if_1)'),

('asset_link_partition', 8,
'REPLACE INTO asset_link_ve31a39 (one) VALUES (1)'),

('asset_link_partition', 9,
'UPDATE asset_link_ve31a39 SET (v_dag_id, v_run_after) = (SELECT dag_id, run_after FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_partition', 10,
'UPDATE asset_link_ve31a39 SET (v_links) = (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_partition', 11,
'UPDATE asset_link_ve31a39 SET (v_if_1) = (SELECT ((SELECT v_links FROM asset_link_ve31a39) > 0) IS TRUE)'),

('asset_link_partition', 12,
'SELECT answer.*, TRUE AS done FROM (SELECT 0 AS linked, (SELECT v_links FROM asset_link_ve31a39) AS consumed) AS answer WHERE (SELECT v_if_1 FROM asset_link_ve31a39)'),

('asset_link_partition', 13,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
SELECT CAST(:dag_run_id AS INTEGER), selected.id
FROM (
  SELECT e.id, e.timestamp
  FROM (
    SELECT DISTINCT asset_event_id AS id FROM partitioned_asset_key_log WHERE asset_partition_dag_run_id = CAST(:partition_run_id AS INTEGER)
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS selected'),

('asset_link_partition', 14,
'UPDATE asset_link_ve31a39 SET (v_links) = (SELECT changes())'),

('asset_link_partition', 15,
'SELECT (SELECT v_links FROM asset_link_ve31a39) AS linked, (SELECT v_links FROM asset_link_ve31a39) AS consumed');
