-- Made from sql/routines/maintain/outcomes.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_outcomes';

-- Looks at the runs among how_many ids from last_run_id down. It notes those that have failed, and forgets those that
-- have since succeeded. Returns the id to go on from, or NULL at the end. While another transaction sweeps, it looks at none.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_outcomes', 1,
'SELECT ''AL002'' AS error_code, ''AL002: last_run_id must be an integer'' AS error_message WHERE (:last_run_id = CAST(:last_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_outcomes', 2,
'SELECT ''AL002'' AS error_code, ''AL002: how_many must be an integer'' AS error_message WHERE (:how_many = CAST(:how_many AS INTEGER)) IS NOT TRUE'),

('asset_link_outcomes', 3,
'SELECT ''AL002'' AS error_code, ''AL002: how_many must be from 0 to 2147483647'' AS error_message WHERE CAST(:how_many AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_outcomes', 4,
'UPDATE asset_link_progress SET id = id WHERE FALSE'),

('asset_link_outcomes', 5,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_ve98e84 (one INTEGER PRIMARY KEY, v_last_id, v_first_id, v_next_run_id, v_swept_id, v_if_1, v_ids, v_changes, v_successes, v_oldest_change, v_if_2)'),

('asset_link_outcomes', 6,
'REPLACE INTO asset_link_ve98e84 (one) VALUES (1)'),

('asset_link_outcomes', 7,
'UPDATE asset_link_ve98e84 SET (v_last_id, v_first_id) = (SELECT MAX(id), MAX(id) - CAST(:how_many AS INTEGER) + 1 FROM dag_run WHERE id <= CAST(:last_run_id AS INTEGER))'),

('asset_link_outcomes', 8,
'UPDATE asset_link_ve98e84 SET (v_next_run_id) = (SELECT (SELECT v_last_id FROM asset_link_ve98e84))'),

('asset_link_outcomes', 9,
'UPDATE asset_link_ve98e84 SET (v_swept_id) = (SELECT swept_id FROM asset_link_progress)'),

('asset_link_outcomes', 10,
'UPDATE asset_link_ve98e84 SET (v_if_1) = (SELECT ((SELECT v_swept_id FROM asset_link_ve98e84) IS NOT NULL) IS TRUE)'),

('asset_link_outcomes', 11,
'UPDATE asset_link_ve98e84 SET (v_ids, v_changes, v_successes, v_oldest_change) = (SELECT json_group_array(id), COUNT(*), COUNT(CASE state WHEN ''success'' THEN 1 END), MIN(id)
  FROM (
    SELECT run.id, run.state
    FROM dag_run AS run
    WHERE run.id BETWEEN (SELECT v_first_id FROM asset_link_ve98e84) AND (SELECT v_last_id FROM asset_link_ve98e84) AND CASE run.state
      WHEN ''failed'' THEN NOT ((SELECT 1 FROM asset_link_failed_run AS noted WHERE noted.dag_id = run.dag_id AND noted.run_id = run.run_id ) IS NOT NULL) AND (SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = run.id) IS NOT NULL
      WHEN ''success'' THEN ((SELECT 1 FROM asset_link_failed_run AS noted WHERE noted.dag_id = run.dag_id AND noted.run_id = run.run_id ) IS NOT NULL)
    END
    ORDER BY run.id DESC
    LIMIT 10
  ) AS changed) WHERE v_if_1'),

('asset_link_outcomes', 12,
'UPDATE asset_link_ve98e84 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_ve98e84) AND ((SELECT v_changes FROM asset_link_ve98e84) > (SELECT v_successes FROM asset_link_ve98e84)) IS TRUE)'),

('asset_link_outcomes', 13,
'INSERT INTO asset_link_failed_run (dag_id, run_id, dag_run_id, failed_at, last_event_id, event_ids)
SELECT new_row.* FROM (
    SELECT run.dag_id, run.run_id, run.id, COALESCE(run.end_date, run.run_after), (SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = run.id),
      (SELECT json_group_array(event_id) FROM dagrun_asset_event WHERE dag_run_id = run.id)
    FROM (SELECT listed.value AS id FROM json_each((SELECT v_ids FROM asset_link_ve98e84)) AS listed) AS changed
    CROSS JOIN dag_run AS run ON run.id = changed.id
    WHERE COALESCE(run.state, '''') = ''failed''
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_ve98e84)
    ON CONFLICT DO NOTHING'),

('asset_link_outcomes', 14,
'UPDATE asset_link_ve98e84 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_ve98e84) AND ((SELECT v_successes FROM asset_link_ve98e84) > 0) IS TRUE)'),

('asset_link_outcomes', 15,
'UPDATE asset_link_failed_run SET last_event_id = NULL
   
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE (dag_run_id IN (
      SELECT listed.value AS id FROM json_each((SELECT v_ids FROM asset_link_ve98e84)) AS listed
    )) IS TRUE AND (
      SELECT state = ''success'' AND run_id = asset_link_failed_run.run_id FROM dag_run WHERE id = asset_link_failed_run.dag_run_id
    ) LIMIT -(SELECT v_if_2 FROM asset_link_ve98e84))'),

('asset_link_outcomes', 16,
'DELETE FROM asset_link_failed_run
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id IS NULL LIMIT -(SELECT v_if_2 FROM asset_link_ve98e84))'),

('asset_link_outcomes', 17,
'UPDATE asset_link_ve98e84 SET (v_next_run_id) = (SELECT MAX(id) FROM dag_run WHERE id < CASE WHEN (SELECT v_changes FROM asset_link_ve98e84) = 10 THEN (SELECT v_oldest_change FROM asset_link_ve98e84) ELSE (SELECT v_first_id FROM asset_link_ve98e84) END) WHERE v_if_1'),

('asset_link_outcomes', 18,
'SELECT (SELECT v_next_run_id FROM asset_link_ve98e84) AS next_run_id');
