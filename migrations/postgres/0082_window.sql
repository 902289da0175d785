-- Made from sql/routines/link/window.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
CREATE OR REPLACE PROCEDURE asset_link_window(
  p_dag_run_id bigint,
  p_include_backlog boolean,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL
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
  v_dag_id text;
  v_run_after timestamptz;
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_links bigint;
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_include_backlog IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: include_backlog must be true or false';
  END IF;
  -- Every column that these rules read is still there in 3.4, so only this stops them giving a wrong answer.
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> FALSE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;

  -- Locks the run, refuses it if it is missing or there is a `misfit`, and counts the links that it has already.
  DECLARE
    v_misfit text;
  BEGIN
    SELECT dag_id, run_after INTO v_dag_id, v_run_after FROM dag_run WHERE id = p_dag_run_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
      RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id;
    END IF;

    v_misfit := ((
      SELECT (
        SELECT CASE
          WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
          WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
        END
        FROM dag_run AS run
        WHERE run.id = p_dag_run_id
      )
      FROM (SELECT NULL AS partition_key) AS before_3_2
    ));
    IF v_misfit IS NOT NULL THEN
      RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
    END IF;
  END;
  SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id  INTO v_links;
  IF v_links > 0 THEN
    SELECT 0 AS linked, v_links AS consumed INTO linked, consumed;
    RETURN;
  END IF;

  SELECT lower_bound, upper_bound
  FROM (
    SELECT
      -- The first-run floor counts direct references only, and a previous run replaces it even when that run is the older of the two.
      COALESCE(
        CASE
          WHEN (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id LIMIT 1 OFFSET 1000) IS NULL
          -- A Dag with few runs: read them all.
          THEN (
            SELECT MAX(COALESCE(run_after))
            FROM dag_run
            WHERE dag_id = v_dag_id AND run_type = 'asset_triggered' AND COALESCE(run_after) < v_run_after
          )
          -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
          ELSE (
            SELECT run_after
            FROM dag_run
            WHERE COALESCE(dag_id) = v_dag_id AND run_type = 'asset_triggered' AND run_after < v_run_after
            ORDER BY run_after DESC
            LIMIT 1
          )
        END,
        CASE WHEN NOT p_include_backlog THEN
          (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id)
        END,
        timestamptz '-infinity'
      ) AS lower_bound,
      -- Airflow sets run_after to the end of the window.
      v_run_after AS upper_bound
  ) AS bounds
  INTO v_lower_bound, v_upper_bound;
  -- Writes the rule's events and counts them. Airflow tends to read links back in the order written.
  BEGIN
    INSERT INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT p_dag_run_id, selected.id
    FROM (
      SELECT e.id, e.timestamp
      FROM (
        SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
      ) AS wanted
      CROSS JOIN LATERAL (
        SELECT id, timestamp
        FROM asset_event
        WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_upper_bound
        ORDER BY timestamp -- Or 3.4's index on (asset_id, partition_key) may seem as good.
        OFFSET 0 -- One index range for each asset, whatever the statistics say.
      ) AS e
      UNION ALL
      SELECT e.id, e.timestamp
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT DISTINCT emitted.event_id AS id
        FROM dag_schedule_asset_alias_reference AS reference
        CROSS JOIN (
          WITH glance AS (
            SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) = 50000 AS cut_short
            FROM (
              SELECT e.id, e.timestamp
              FROM (
                WITH RECURSIVE found (asset_id) AS (
                  SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
                  WHERE ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS reference
                    CROSS JOIN LATERAL (SELECT FROM asset_alias_asset_event WHERE alias_id = reference.alias_id OFFSET 0) AS emitted
                    WHERE reference.dag_id = v_dag_id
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
              CROSS JOIN LATERAL (
                SELECT id, timestamp
                FROM asset_event
                WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_upper_bound
                ORDER BY timestamp -- Or 3.4's index on (asset_id, partition_key) may seem as good.
                OFFSET 0 -- One index range for each asset, whatever the statistics say.
              ) AS e
              LIMIT 50000
            ) AS bounded
          ),
          whole_window AS (
            SELECT MIN(id) AS first_id, MAX(id) AS last_id
            FROM (
              SELECT e.id, e.timestamp
              FROM (
                WITH RECURSIVE found (asset_id) AS (
                  SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
                  WHERE (SELECT CASE WHEN cut_short THEN ((
                    SELECT 1
                    FROM dag_schedule_asset_alias_reference AS reference
                    CROSS JOIN LATERAL (SELECT FROM asset_alias_asset_event WHERE alias_id = reference.alias_id OFFSET 0) AS emitted
                    WHERE reference.dag_id = v_dag_id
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
              CROSS JOIN LATERAL (
                SELECT id, timestamp
                FROM asset_event
                WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_upper_bound
                ORDER BY timestamp -- Or 3.4's index on (asset_id, partition_key) may seem as good.
                OFFSET 0 -- One index range for each asset, whatever the statistics say.
              ) AS e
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
                CROSS JOIN LATERAL (SELECT FROM asset_alias_asset_event WHERE alias_id = reference.alias_id OFFSET 0) AS emitted
                WHERE reference.dag_id = v_dag_id
                LIMIT 1 OFFSET 200
              ) IS NOT NULL) THEN 9223372036854775807
            END AS last_id
          FROM glance CROSS JOIN whole_window
        ) AS span
        CROSS JOIN LATERAL (
          -- Only the primary key can serve this comparison and this order.
          SELECT event_id
          FROM asset_alias_asset_event
          WHERE (alias_id, event_id) >= (reference.alias_id, span.first_id)
            AND alias_id <= reference.alias_id AND event_id <= span.last_id
          ORDER BY alias_id, event_id
          OFFSET 0
        ) AS emitted
        WHERE reference.dag_id = v_dag_id
      )) OFFSET 0) AS e
      WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
        AND e.asset_id NOT IN (
          SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
        )
    ) AS selected
    ORDER BY selected.timestamp, selected.id;
    GET DIAGNOSTICS v_links = ROW_COUNT;
  EXCEPTION WHEN unique_violation THEN
    -- Above READ COMMITTED, our snapshot can miss the links of the caller that held the run before us.
    RAISE serialization_failure USING MESSAGE = 'another transaction has linked this run; retry';
  END;
  SELECT v_links AS linked, v_links AS consumed INTO linked, consumed;
END
$$;
