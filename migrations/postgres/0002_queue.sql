-- Made from sql/postgres/routines/queue.sql by "npm run migrations". Never edit it.

-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Links a run to its Dag's queued events, and with p_catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
CREATE OR REPLACE PROCEDURE asset_link_queue(
  p_dag_run_id bigint,
  p_catchup boolean,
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
SET jit = off
AS $$
DECLARE
  v_dag_id text;
  v_run_after timestamptz;
  v_misfit text;
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_last_queued_id bigint;
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_catchup IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: catchup must be true or false';
  END IF;
  -- From Airflow 3.4 a queue row names its event.
  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id'
  ) <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the queue rule needs a READ COMMITTED transaction';
  END IF;

  -- The Dag before the run, as the scheduler does. NO KEY lets producers go on queueing for it.
  PERFORM FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) FOR NO KEY UPDATE;
  -- Locks the run, and checks that it exists and fits the rule.
  SELECT dag_id, run_after INTO v_dag_id, v_run_after FROM dag_run WHERE id = p_dag_run_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id;
  END IF;

  v_misfit := (
    SELECT (
      SELECT CASE
        WHEN run.run_type <> 'asset_triggered' AND NOT (
          run.run_type = 'scheduled'
          AND EXISTS (SELECT 1 FROM dag WHERE dag_id = run.dag_id AND timetable_asset_gated)
        ) THEN 'the run is neither asset-triggered nor asset-gated'
        WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
        ELSE CASE
          WHEN run.start_date IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
          THEN 'the run started with no events, and would take those of the next run'
        END
      END
      FROM dag_run AS run
      WHERE run.id = p_dag_run_id
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  );
  IF v_misfit IS NOT NULL THEN
    RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
  END IF;
  SELECT 0, count(*) INTO linked, consumed FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id;
  IF consumed > 0 THEN
    RETURN;
  END IF;

  -- As Airflow does, take queued events up to the highest row that nobody else holds.
  SELECT asset_event_id INTO v_last_queued_id
  FROM asset_dag_run_queue
  WHERE target_dag_id = v_dag_id
  ORDER BY asset_event_id DESC
  LIMIT 1
  FOR UPDATE SKIP LOCKED;
  v_last_queued_id := COALESCE(v_last_queued_id, 0);

  SELECT bounds.lower_bound, bounds.upper_bound INTO v_lower_bound, v_upper_bound
  FROM (
    -- One row: the rule takes events later than lower_bound and no later than upper_bound.
    SELECT
      -- What has been consumed takes the place of a lower bound.
      timestamptz '-infinity' AS lower_bound,
      -- An asset-gated run's run_after is its schedule's, and says nothing about events.
      COALESCE(
        (SELECT run_after FROM dag_run WHERE id = p_dag_run_id AND run_type = 'asset_triggered'),
        timestamptz 'infinity'
      ) AS upper_bound
  ) AS bounds;
  -- Writes the rule's events and sets the results. Airflow tends to read links back in the order written.
  BEGIN
    INSERT INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT p_dag_run_id, selected.id
    FROM (
      -- The queue rule, Airflow 3.4: queued events, and with catchup the Dag's direct and alias events,
      -- that no run of the Dag has consumed. The queue is not filtered by today's schedule.
      SELECT e.id, e.timestamp
      FROM asset_dag_run_queue AS queued
      -- Joins the event `e` by its key. A plain join, planned while the table was tiny, scans it for each row.
      CROSS JOIN LATERAL (SELECT id, timestamp FROM asset_event WHERE id = queued.asset_event_id OFFSET 0) AS e
      WHERE queued.target_dag_id = v_dag_id
        -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
        AND queued.asset_event_id + 0 <= v_last_queued_id
        AND e.timestamp <= v_upper_bound
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN queued.asset_event_id AND queued.asset_event_id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
      UNION ALL
      SELECT backlog.id, backlog.timestamp
      FROM (
        -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
        -- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
        -- (id, timestamp) of the events of `asset_ids` between the bounds.
        SELECT e.id, e.timestamp
        FROM (
          -- The assets in the Dag's schedule.
          SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
        ) AS wanted
        CROSS JOIN LATERAL (
          SELECT id, timestamp
          FROM asset_event
          WHERE asset_id = wanted.asset_id AND timestamp > timestamptz '-infinity' AND timestamp <= v_upper_bound
          OFFSET 0 -- One index range for each asset, whatever the statistics say.
        ) AS e
        UNION ALL
        SELECT recent.id, recent.timestamp
        FROM (
          -- (id, timestamp) of the events between the bounds that are on none of `assets`.
          -- (id, timestamp) of the events of `asset_ids` between the bounds.
          SELECT e.id, e.timestamp
          FROM (
            -- Every asset id outside `assets` that has events, and some that have none. They come from the
            -- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
            -- Finding the next id in the index costs more than trying one, so each find stands for eight.
            WITH RECURSIVE found (asset_id) AS (
              -- SQLite would take every step before it looked at a condition further out.
              SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
              WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id)
              UNION ALL
              SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
              FROM found
              WHERE found.asset_id IS NOT NULL
            )
            SELECT found.asset_id + step.column1 AS asset_id
            FROM found
            CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
            WHERE found.asset_id + step.column1 NOT IN (
              -- The assets in the Dag's schedule.
              SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
            )
          ) AS wanted
          CROSS JOIN LATERAL (
            SELECT id, timestamp
            FROM asset_event
            WHERE asset_id = wanted.asset_id AND timestamp > timestamptz '-infinity' AND timestamp <= v_upper_bound
            OFFSET 0 -- One index range for each asset, whatever the statistics say.
          ) AS e
        ) AS recent
        WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id)
          -- A scalar subquery stays a probe. EXISTS could become a join over the alias's whole history.
          AND (
            SELECT 1
            FROM asset_alias_asset_event AS emitted
            WHERE emitted.event_id BETWEEN recent.id AND recent.id
              AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id)
            ORDER BY emitted.event_id
            LIMIT 1
          ) IS NOT NULL
      ) AS backlog
      WHERE p_catchup
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN backlog.id AND backlog.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
        -- Not already in the first arm.
        AND (
          SELECT 1
          FROM asset_dag_run_queue
          WHERE target_dag_id = v_dag_id AND asset_event_id = backlog.id AND asset_event_id <= v_last_queued_id
        ) IS NULL
    ) AS selected
    ORDER BY selected.timestamp, selected.id;
    GET DIAGNOSTICS linked = ROW_COUNT;
    consumed := linked;
  EXCEPTION WHEN unique_violation THEN
    -- Above READ COMMITTED, our snapshot can miss the links of the caller that held the run before us.
    RAISE serialization_failure USING MESSAGE = 'another transaction has linked this run; retry';
  END;

  DELETE FROM asset_dag_run_queue
  WHERE ctid = ANY (ARRAY(
    SELECT ctid
    FROM asset_dag_run_queue
    WHERE target_dag_id = v_dag_id AND ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id BETWEEN asset_event_id AND asset_event_id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)
    FOR UPDATE SKIP LOCKED
  ));
END
$$;
