-- Made from sql/postgres/routines/queue_run_after.sql by "npm run migrations". Never edit it.

-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_run_after(
  p_dag_id text,
  p_catchup boolean,
  INOUT run_after text DEFAULT NULL,
  INOUT event_id integer DEFAULT NULL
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
BEGIN
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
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

  SELECT to_char(latest.timestamp AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US+00:00'), latest.id
  INTO run_after, event_id
  FROM (
    -- The latest candidate, whoever holds its queue row.
    SELECT candidate.id, candidate.timestamp
    FROM (
      -- The queue rule, Airflow 3.4: queued events, and with catchup the Dag's direct and alias events,
      -- that no run of the Dag has consumed. The queue is not filtered by today's schedule.
      SELECT e.id, e.timestamp
      FROM asset_dag_run_queue AS queued
      -- Joins the event `e` by its key. A plain join, planned while the table was tiny, scans it for each row.
      CROSS JOIN LATERAL (SELECT id, timestamp FROM asset_event WHERE id = queued.asset_event_id OFFSET 0) AS e
      WHERE queued.target_dag_id = p_dag_id
        -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
        AND queued.asset_event_id + 0 <= 9223372036854775807
        AND e.timestamp <= timestamptz 'infinity'
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN queued.asset_event_id AND queued.asset_event_id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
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
          SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
        ) AS wanted
        CROSS JOIN LATERAL (
          SELECT id, timestamp
          FROM asset_event
          WHERE asset_id = wanted.asset_id AND timestamp > timestamptz '-infinity' AND timestamp <= timestamptz 'infinity'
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
              WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id)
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
              SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
            )
          ) AS wanted
          CROSS JOIN LATERAL (
            SELECT id, timestamp
            FROM asset_event
            WHERE asset_id = wanted.asset_id AND timestamp > timestamptz '-infinity' AND timestamp <= timestamptz 'infinity'
            OFFSET 0 -- One index range for each asset, whatever the statistics say.
          ) AS e
        ) AS recent
        WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id)
          -- A scalar subquery stays a probe. EXISTS could become a join over the alias's whole history.
          AND (
            SELECT 1
            FROM asset_alias_asset_event AS emitted
            WHERE emitted.event_id BETWEEN recent.id AND recent.id
              AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id)
            ORDER BY emitted.event_id
            LIMIT 1
          ) IS NOT NULL
      ) AS backlog
      WHERE p_catchup
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN backlog.id AND backlog.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
        -- Not already in the first arm.
        AND (
          SELECT 1
          FROM asset_dag_run_queue
          WHERE target_dag_id = p_dag_id AND asset_event_id = backlog.id AND asset_event_id <= 9223372036854775807
        ) IS NULL
    ) AS candidate
    ORDER BY candidate.timestamp DESC, candidate.id DESC
    LIMIT 1
  ) AS latest;
END
$$;
