-- Made from sql/routines/read/queue_run_after.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none. Airflow 3.4.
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
SET enable_incremental_sort = off
SET jit = off
AS $$
#variable_conflict use_column
DECLARE
  v_last_queued_id bigint;
BEGIN
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
  END IF;
  IF p_catchup IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: catchup must be true or false';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
  END IF;
  -- Only trying to lock a row shows that another holds it. Leaving the block by an error gives the lock back.
  BEGIN
    -- As Airflow does, take queued events up to the highest row that nobody else holds.
    SELECT asset_event_id INTO v_last_queued_id
    FROM asset_dag_run_queue
    WHERE target_dag_id = p_dag_id
    ORDER BY asset_event_id DESC
    LIMIT 1
    FOR UPDATE SKIP LOCKED;
    v_last_queued_id := COALESCE(v_last_queued_id, 0);
    RAISE raise_exception;
  EXCEPTION
    WHEN raise_exception THEN NULL;
    WHEN read_only_sql_transaction OR insufficient_privilege THEN
      v_last_queued_id := 9223372036854775807;
  END;
  SELECT to_char(MAX(latest.timestamp) AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US+00:00') AS run_after, MAX(latest.id) AS event_id
  FROM (
    SELECT candidate.id, candidate.timestamp
    FROM (
      SELECT e.id, e.timestamp, 0 AS from_backlog
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT asset_event_id AS id
        FROM asset_dag_run_queue
        -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
        WHERE target_dag_id = p_dag_id AND asset_event_id + 0 <= v_last_queued_id
      )) OFFSET 0) AS e
      WHERE e.timestamp <= timestamptz 'infinity' AND NOT (CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = p_dag_id)
        THEN ((
          SELECT 1 FROM asset_link_dismissal AS dismissal
          WHERE dismissal.dag_id = p_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = e.id) AND dismissal.event_id = e.id
        ) IS NOT NULL)
        ELSE FALSE
      END OR CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = p_dag_id)
        THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = p_dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = e.id) AND noted.event_id = e.id) IS TRUE)
        ELSE TRUE
      END AND CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = p_dag_id LIMIT 1 OFFSET (
          (SELECT COUNT(*) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id) AS asked) + 17 * (
            SELECT COUNT(*)
            FROM (
              SELECT 1 AS one
              FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id) AS asked
              CROSS JOIN LATERAL (
                -- In order, for the reason given in `consumed`.
                SELECT dag_run_id FROM dagrun_asset_event WHERE event_id BETWEEN asked.id AND asked.id ORDER BY event_id OFFSET 0
              ) AS link
              WHERE asked.id % 17 = 0
              LIMIT CASE WHEN (SELECT 1 FROM dag_run WHERE dag_id = p_dag_id LIMIT 1 OFFSET 1000) IS NULL THEN 120 END
            ) AS sampled
          )
        ) / 2) IS NULL AND e.id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id) AS asked)
        THEN (e.id IN (SELECT unnest(ARRAY(
          SELECT link.event_id
          FROM dag_run AS consumer
          CROSS JOIN LATERAL (
            -- Only the primary key can serve this comparison and this order.
            SELECT event_id
            FROM dagrun_asset_event
            WHERE (dag_run_id, event_id) >= (consumer.id, (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id) AS asked)) AND dag_run_id <= consumer.id
            ORDER BY dag_run_id, event_id
            OFFSET 0
          ) AS link
          WHERE consumer.dag_id = p_dag_id
        ))))
        ELSE ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN e.id AND e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
      END)
      UNION ALL
      SELECT e.id, e.timestamp, 1
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT DISTINCT unconsumed.id
        FROM (
          SELECT kept.id
          FROM (
            SELECT direct.id
            FROM (
              SELECT e.id, e.timestamp
              FROM (
                SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id AND p_catchup
              ) AS wanted
              CROSS JOIN LATERAL (
                SELECT id, timestamp
                FROM asset_event
                WHERE asset_id = wanted.asset_id AND timestamp > timestamptz '-infinity' AND timestamp <= timestamptz 'infinity'
                ORDER BY timestamp -- Or 3.4's index on (asset_id, partition_key) may seem as good.
                OFFSET 0 -- One index range for each asset, whatever the statistics say.
              ) AS e
            ) AS direct
            UNION ALL
            SELECT aliased.id
            FROM (
              SELECT DISTINCT emitted.event_id AS id
              FROM dag_schedule_asset_alias_reference AS reference
              CROSS JOIN (
                SELECT 0 AS first_id, 9223372036854775807 AS last_id WHERE p_catchup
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
              WHERE reference.dag_id = p_dag_id
            ) AS aliased
          ) AS kept
          FULL JOIN (
            SELECT event_id
            FROM dagrun_asset_event
            WHERE dag_run_id = ANY (ARRAY(SELECT id FROM dag_run WHERE dag_id = p_dag_id))
          ) AS member (id) ON member.id = kept.id
          WHERE member.id IS NULL
          OFFSET 0
        ) AS unconsumed
        WHERE p_catchup AND NOT (unconsumed.id IN (SELECT unnest(ARRAY(
          SELECT asset_event_id AS id
          FROM asset_dag_run_queue
          -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
          WHERE target_dag_id = p_dag_id AND asset_event_id + 0 <= v_last_queued_id
        ))))
          AND NOT CASE
            WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = p_dag_id)
            THEN ((
              SELECT 1 FROM asset_link_dismissal AS dismissal
              WHERE dismissal.dag_id = p_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = unconsumed.id) AND dismissal.event_id = unconsumed.id
            ) IS NOT NULL)
            ELSE FALSE
          END
      )) OFFSET 0) AS e
      WHERE e.timestamp <= timestamptz 'infinity'
    ) AS candidate
    ORDER BY candidate.timestamp DESC, candidate.id DESC
    LIMIT 1
  ) AS latest INTO run_after, event_id;
END
$$;
