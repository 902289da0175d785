-- Made from sql/routines/read/stranded.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Says how many events each run with an id from first_run_id to last_run_id has left with no run and no
-- queue row. Call it once the queue is cleared. Writes nothing and locks nothing. Airflow 3.0 to 3.3.
CREATE OR REPLACE PROCEDURE asset_link_stranded(
  p_first_run_id bigint,
  p_last_run_id bigint,
  INOUT stranded text DEFAULT NULL
)
LANGUAGE plpgsql
-- A routine's own settings, which PostgreSQL undoes when it returns.
SET search_path FROM CURRENT
-- One plan of index probes serves every call. Statistics lag behind a burst of events, and a
-- plan made from them can read all of history, or compile for longer than it runs.
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_hashjoin = off
SET enable_mergejoin = off
SET enable_sort = off
SET enable_incremental_sort = off
SET jit = off
AS $$
#variable_conflict use_column
DECLARE
  
BEGIN
  IF p_first_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: first_run_id must be an integer';
  END IF;
  IF p_last_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: last_run_id must be an integer';
  END IF;
  -- Every column that these rules read is still there in 3.4, so only this stops them giving a wrong answer.
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> FALSE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  -- The id of each run that has stranded some, and how many. Only a Dag's latest run can have.
  WITH source AS (
    SELECT run_id, dag_id, since, asset_id, MAX(is_whole) AS is_whole
    FROM (
      SELECT run.id AS run_id, run.dag_id, run.run_after AS since, direct.asset_id, 1 AS is_whole
      FROM dag_run AS run
      JOIN dag_schedule_asset_reference AS direct ON direct.dag_id = run.dag_id
      WHERE run.id BETWEEN p_first_run_id AND p_last_run_id AND run.run_type = 'asset_triggered'
      UNION ALL
      SELECT run.id, run.dag_id, run.run_after, resolved.asset_id, 0
      FROM dag_run AS run
      JOIN dag_schedule_asset_alias_reference AS by_alias ON by_alias.dag_id = run.dag_id
      JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
      WHERE run.id BETWEEN p_first_run_id AND p_last_run_id AND run.run_type = 'asset_triggered'
    ) AS ways
    -- A new queue row will bring another run.
    WHERE (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = ways.asset_id AND target_dag_id = ways.dag_id) IS NULL
    GROUP BY run_id, dag_id, since, asset_id
  ),
  left_behind AS (
    SELECT source.run_id, source.dag_id, source.since
    FROM source
    CROSS JOIN LATERAL (
      SELECT id, timestamp
      FROM asset_event
      WHERE asset_id = source.asset_id AND timestamp > source.since
      OFFSET 0 -- One index range for each asset, whatever the statistics say.
    ) AS e
    WHERE TRUE
      AND (source.is_whole = 1 OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = source.dag_id AND TRUE
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
          AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
            '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = source.dag_id) IS NOT FALSE)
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
        SELECT MAX(COALESCE(run_after))
        FROM dag_run
        WHERE dag_id = counted.dag_id AND run_type = 'asset_triggered' AND COALESCE(run_after) < timestamptz 'infinity'
      )
      -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
      ELSE (
        SELECT run_after
        FROM dag_run
        WHERE COALESCE(dag_id) = counted.dag_id AND run_type = 'asset_triggered' AND run_after < timestamptz 'infinity'
        ORDER BY run_after DESC
        LIMIT 1
      )
    END AS latest
    FROM counted
  )
  SELECT COALESCE(json_agg(json_build_array(run_id, events))::text, '[]') AS stranded
  FROM judged
  WHERE since = latest INTO stranded;
END
$$;
