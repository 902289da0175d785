-- Made from sql/routines/link/partition.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Links a run to the events logged for one asset_partition_dag_run. Airflow 3.2 on.
-- The caller marks the partition as fired.
CREATE OR REPLACE PROCEDURE asset_link_partition(
  p_dag_run_id bigint,
  p_partition_run_id bigint,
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
  v_links bigint;
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_partition_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: partition_run_id must be an integer';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_partition_dag_run') AND attname = 'id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the partition rule needs Airflow 3.2 or later';
  END IF;

  -- The partition before the run, as the scheduler does. A second caller waits, then finds it fired.
  PERFORM FROM asset_partition_dag_run WHERE id = p_partition_run_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no partition has id ' || p_partition_run_id; END IF;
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
        SELECT (
          SELECT CASE
            WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
            WHEN target_dag_id <> run.dag_id THEN 'the partition belongs to another Dag'
            WHEN created_dag_run_id <> run.id THEN 'the partition has fired for another run'
          END
          FROM asset_partition_dag_run
          WHERE id = p_partition_run_id
        )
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

  -- Writes the rule's events and counts them. Airflow tends to read links back in the order written.
  BEGIN
    INSERT INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT p_dag_run_id, selected.id
    FROM (
      SELECT e.id, e.timestamp
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT DISTINCT asset_event_id AS id FROM partitioned_asset_key_log WHERE asset_partition_dag_run_id = p_partition_run_id
      )) OFFSET 0) AS e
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
