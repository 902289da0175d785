-- Made from sql/routines/maintain/prune.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_prune';

INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_prune', 1,
'SELECT ''AL002'' AS error_code, ''AL002: after_dag_id must be text'' AS error_message WHERE :after_dag_id IS NULL'),

('asset_link_prune', 2,
'UPDATE asset_link_progress SET id = id WHERE FALSE'),

('asset_link_prune', 3,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v7c6bb0 (one INTEGER PRIMARY KEY, v_lowest_id, v_dag_id, v_page_end, v_if_1, v_dag_is_gone, v_rows, v_until, v_has_rows_left, v_if_2)'),

('asset_link_prune', 4,
'REPLACE INTO asset_link_v7c6bb0 (one) VALUES (1)'),

('asset_link_prune', 5,
'UPDATE asset_link_v7c6bb0 SET (v_lowest_id) = (SELECT COALESCE(MIN(id), 0) FROM asset_event)'),

('asset_link_prune', 6,
'UPDATE asset_link_v7c6bb0 SET (v_dag_id, v_page_end) = (SELECT MIN(first_outlived), MIN(page_end)
FROM (
  SELECT MIN(CASE WHEN FALSE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
    THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
    ELSE FALSE
  END THEN dag_id END) AS first_outlived,
    CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
  FROM (SELECT dag_id FROM asset_link_mark WHERE dag_id > :after_dag_id ORDER BY dag_id LIMIT 500) AS kept
  UNION ALL
  SELECT MIN(CASE WHEN ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
    THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
    ELSE FALSE
  END THEN dag_id END) AS first_outlived,
    CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
  FROM (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id > :after_dag_id ORDER BY dag_id, event_at, event_id LIMIT 500) AS kept
  UNION ALL
  SELECT MIN(CASE WHEN ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
    THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
    ELSE FALSE
  END THEN dag_id END) AS first_outlived,
    CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
  FROM (SELECT dag_id, event_at, event_id FROM asset_link_dismissal WHERE dag_id > :after_dag_id ORDER BY dag_id, event_at, event_id LIMIT 500) AS kept
  UNION ALL
  SELECT MIN(CASE WHEN last_event_id < (SELECT v_lowest_id FROM asset_link_v7c6bb0) OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
    THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
    ELSE FALSE
  END THEN dag_id END) AS first_outlived,
    CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
  FROM (SELECT dag_id, last_event_id FROM asset_link_failed_run WHERE dag_id > :after_dag_id ORDER BY dag_id, run_id LIMIT 500) AS kept
  UNION ALL
  SELECT MIN(CASE WHEN last_id < (SELECT v_lowest_id FROM asset_link_v7c6bb0) OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
    THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
    ELSE FALSE
  END THEN dag_id END) AS first_outlived,
    CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
  FROM (SELECT dag_id, last_id FROM asset_link_pause WHERE dag_id > :after_dag_id ORDER BY dag_id, after_at LIMIT 500) AS kept
  UNION ALL
  SELECT MIN(CASE WHEN last_id < (SELECT v_lowest_id FROM asset_link_v7c6bb0) OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
    THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
    ELSE FALSE
  END THEN dag_id END) AS first_outlived,
    CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
  FROM (SELECT dag_id, last_id FROM asset_link_seen_pause WHERE dag_id > :after_dag_id ORDER BY dag_id, first_id LIMIT 500) AS kept
  UNION ALL
  SELECT MIN(CASE WHEN event_id < (SELECT v_lowest_id FROM asset_link_v7c6bb0) OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
    THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
    ELSE FALSE
  END THEN dag_id END) AS first_outlived,
    CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
  FROM (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id > :after_dag_id ORDER BY dag_id, event_id LIMIT 500) AS kept
) AS pages)'),

('asset_link_prune', 7,
'UPDATE asset_link_v7c6bb0 SET (v_if_1) = (SELECT ((SELECT v_dag_id FROM asset_link_v7c6bb0) IS NOT NULL) IS TRUE)'),

('asset_link_prune', 8,
'UPDATE asset_link_v7c6bb0 SET (v_dag_is_gone) = (SELECT CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0)) IS NULL
    THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0)) IS NOT TRUE
    ELSE FALSE
  END) WHERE v_if_1'),

('asset_link_prune', 9,
'UPDATE asset_link_v7c6bb0 SET (v_rows, v_until) = (SELECT json_group_array(replace(event_at, '' '', ''T'') || ''Z'' || event_id), MAX(event_at)
  FROM (SELECT event_at, event_id FROM asset_link_exception WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) ORDER BY event_at, event_id LIMIT 500) AS kept
  WHERE (SELECT v_dag_is_gone FROM asset_link_v7c6bb0) OR ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE) WHERE v_if_1'),

('asset_link_prune', 10,
'DELETE FROM asset_link_exception
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) AND event_at <= (SELECT v_until FROM asset_link_v7c6bb0) AND EXISTS (SELECT 1 FROM json_each((SELECT v_rows FROM asset_link_v7c6bb0)) WHERE value = replace(event_at, '' '', ''T'') || ''Z'' || event_id) LIMIT -(SELECT v_if_1 FROM asset_link_v7c6bb0))'),

('asset_link_prune', 11,
'UPDATE asset_link_v7c6bb0 SET (v_rows, v_until) = (SELECT json_group_array(replace(event_at, '' '', ''T'') || ''Z'' || event_id), MAX(event_at)
  FROM (SELECT event_at, event_id FROM asset_link_dismissal WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) ORDER BY event_at, event_id LIMIT 500) AS kept
  WHERE (SELECT v_dag_is_gone FROM asset_link_v7c6bb0) OR ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE) WHERE v_if_1'),

('asset_link_prune', 12,
'DELETE FROM asset_link_dismissal
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_dismissal WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) AND event_at <= (SELECT v_until FROM asset_link_v7c6bb0) AND EXISTS (SELECT 1 FROM json_each((SELECT v_rows FROM asset_link_v7c6bb0)) WHERE value = replace(event_at, '' '', ''T'') || ''Z'' || event_id) LIMIT -(SELECT v_if_1 FROM asset_link_v7c6bb0))'),

('asset_link_prune', 13,
'DELETE FROM asset_link_failed_run
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) AND ((SELECT v_dag_is_gone FROM asset_link_v7c6bb0) OR last_event_id < (SELECT v_lowest_id FROM asset_link_v7c6bb0)) LIMIT -(SELECT v_if_1 FROM asset_link_v7c6bb0))'),

('asset_link_prune', 14,
'DELETE FROM asset_link_unqueued
WHERE (dag_id, event_id) IN (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) AND ((SELECT v_dag_is_gone FROM asset_link_v7c6bb0) OR event_id < (SELECT v_lowest_id FROM asset_link_v7c6bb0)) LIMIT -(SELECT v_if_1 FROM asset_link_v7c6bb0))'),

('asset_link_prune', 15,
'DELETE FROM asset_link_pause
WHERE (dag_id, after_at) IN (SELECT dag_id, after_at FROM asset_link_pause WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) AND ((SELECT v_dag_is_gone FROM asset_link_v7c6bb0) OR last_id < (SELECT v_lowest_id FROM asset_link_v7c6bb0)) LIMIT -(SELECT v_if_1 FROM asset_link_v7c6bb0))'),

('asset_link_prune', 16,
'DELETE FROM asset_link_seen_pause
WHERE (dag_id, first_id) IN (SELECT dag_id, first_id FROM asset_link_seen_pause WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) AND ((SELECT v_dag_is_gone FROM asset_link_v7c6bb0) OR last_id < (SELECT v_lowest_id FROM asset_link_v7c6bb0)) LIMIT -(SELECT v_if_1 FROM asset_link_v7c6bb0))'),

('asset_link_prune', 17,
'UPDATE asset_link_v7c6bb0 SET (v_has_rows_left) = (SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0))) WHERE v_if_1'),

('asset_link_prune', 18,
'UPDATE asset_link_v7c6bb0 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v7c6bb0) AND ((SELECT v_dag_is_gone FROM asset_link_v7c6bb0) AND NOT (SELECT v_has_rows_left FROM asset_link_v7c6bb0)) IS TRUE)'),

('asset_link_prune', 19,
'DELETE FROM asset_link_mark
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_v7c6bb0) LIMIT -(SELECT v_if_2 FROM asset_link_v7c6bb0))'),

('asset_link_prune', 20,
'SELECT CASE WHEN (SELECT v_dag_id FROM asset_link_v7c6bb0) IS NULL THEN COALESCE((SELECT v_page_end FROM asset_link_v7c6bb0), '''') ELSE :after_dag_id END AS next_dag_id, (SELECT v_dag_id FROM asset_link_v7c6bb0) IS NOT NULL AS more');
