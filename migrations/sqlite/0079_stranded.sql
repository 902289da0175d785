-- Made from sql/routines/read/stranded.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_stranded';

-- Says how many events each run with an id from first_run_id to last_run_id has left with no run and no
-- queue row. Call it once the queue is cleared. Writes nothing and locks nothing. Airflow 3.0 to 3.3.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_stranded', 1,
'SELECT ''AL002'' AS error_code, ''AL002: first_run_id must be an integer'' AS error_message WHERE (:first_run_id = CAST(:first_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_stranded', 2,
'SELECT ''AL002'' AS error_code, ''AL002: last_run_id must be an integer'' AS error_message WHERE (:last_run_id = CAST(:last_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_stranded', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_stranded', 4,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> FALSE'),

('asset_link_stranded', 5,
'WITH source AS (
  SELECT run_id, dag_id, since, asset_id, MAX(is_whole) AS is_whole
  FROM (
    SELECT run.id AS run_id, run.dag_id, run.run_after AS since, direct.asset_id, 1 AS is_whole
    FROM dag_run AS run
    CROSS JOIN dag_schedule_asset_reference AS direct ON direct.dag_id = run.dag_id
    WHERE run.id BETWEEN CAST(:first_run_id AS INTEGER) AND CAST(:last_run_id AS INTEGER) AND run.run_type = ''asset_triggered''
    UNION ALL
    SELECT run.id, run.dag_id, run.run_after, resolved.asset_id, 0
    FROM dag_run AS run
    CROSS JOIN dag_schedule_asset_alias_reference AS by_alias ON by_alias.dag_id = run.dag_id
    CROSS JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
    WHERE run.id BETWEEN CAST(:first_run_id AS INTEGER) AND CAST(:last_run_id AS INTEGER) AND run.run_type = ''asset_triggered''
  ) AS ways
-- A new queue row will bring another run.
  WHERE (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = ways.asset_id AND target_dag_id = ways.dag_id) IS NULL
  GROUP BY run_id, dag_id, since, asset_id
),
left_behind AS (
  SELECT source.run_id, source.dag_id, source.since
  FROM source
  CROSS JOIN asset_event AS e ON e.asset_id = source.asset_id
  WHERE e.timestamp > source.since
    AND (source.is_whole = 1 OR ((
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      WHERE by_alias.dag_id = source.dag_id AND TRUE
        AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = source.dag_id) IS NOT FALSE)
      LIMIT 1
    ) IS NOT NULL))
    AND (
      SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
      FROM (SELECT NULL AS partition_key) AS earlier_release
    ) IS NULL
),
counted AS (
  SELECT run_id, dag_id, since, COUNT(*) AS events FROM left_behind GROUP BY run_id, dag_id, since
),
judged AS (
  SELECT run_id, events, since, CASE
    WHEN (SELECT 1 FROM dag_run WHERE dag_id = counted.dag_id LIMIT 1 OFFSET 1000) IS NULL
-- A Dag with few runs: read them all.
    THEN (
      SELECT MAX(+run_after)
      FROM dag_run
      WHERE dag_id = counted.dag_id AND run_type = ''asset_triggered'' AND +run_after < ''9999-12-31 23:59:59.999999''
    )
-- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
    ELSE (
      SELECT run_after
      FROM dag_run
      WHERE +dag_id = counted.dag_id AND run_type = ''asset_triggered'' AND run_after < ''9999-12-31 23:59:59.999999''
      ORDER BY run_after DESC
      LIMIT 1
    )
  END AS latest
  FROM counted
)
SELECT json_group_array(json_array(run_id, events)) AS stranded
FROM judged
WHERE since = latest');
