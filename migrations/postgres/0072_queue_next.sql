-- Made from sql/routines/read/queue_next.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Says which events a Dag's next runs will take, counting its queue up to last_queued_id.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_next(
  p_dag_id text,
  p_catchup boolean,
  p_last_queued_id bigint,
  p_how_many bigint,
  INOUT earliest text DEFAULT NULL,
  INOUT latest text DEFAULT NULL,
  INOUT backlog integer DEFAULT NULL,
  INOUT spent text DEFAULT NULL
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
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
  END IF;
  IF p_catchup IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: catchup must be true or false';
  END IF;
  IF p_last_queued_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: last_queued_id must be an integer';
  END IF;
  IF p_how_many IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: how_many must be an integer';
  END IF;
  IF p_how_many NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: how_many must be from 0 to 2147483647';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
  END IF;
  WITH candidate AS (
    SELECT e.id, e.timestamp, 0 AS from_backlog
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT asset_event_id AS id
      FROM asset_dag_run_queue
      -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
      WHERE target_dag_id = p_dag_id AND asset_event_id + 0 <= p_last_queued_id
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
        WHERE target_dag_id = p_dag_id AND asset_event_id + 0 <= p_last_queued_id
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
  )
  SELECT
    (
      SELECT COALESCE(json_agg(id)::text, '[]')
      FROM (SELECT id FROM candidate ORDER BY timestamp, id LIMIT p_how_many) AS oldest
    ) AS earliest,
    to_char(totals.latest AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS latest,
    totals.backlog,
    -- If every row of the queue is a candidate, none need be asked again.
    CASE WHEN totals.queued = (SELECT COUNT(*) FROM (SELECT asset_event_id AS id
    FROM asset_dag_run_queue
    -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
    WHERE target_dag_id = p_dag_id AND asset_event_id + 0 <= p_last_queued_id) AS queued) THEN '[]'
    ELSE (
      SELECT COALESCE(json_agg(queued.id)::text, '[]')
      FROM (SELECT asset_event_id AS id
      FROM asset_dag_run_queue
      -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
      WHERE target_dag_id = p_dag_id AND asset_event_id + 0 <= p_last_queued_id) AS queued
      WHERE (CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = p_dag_id)
        THEN ((
          SELECT 1 FROM asset_link_dismissal AS dismissal
          WHERE dismissal.dag_id = p_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = queued.id) AND dismissal.event_id = queued.id
        ) IS NOT NULL)
        ELSE FALSE
      END OR CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = p_dag_id)
        THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = p_dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = queued.id) AND noted.event_id = queued.id) IS TRUE)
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
        ) / 2) IS NULL AND queued.id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id) AS asked)
        THEN (queued.id IN (SELECT unnest(ARRAY(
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
          WHERE link.event_id BETWEEN queued.id AND queued.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
      END)
    ) END AS spent
  FROM (
    SELECT
      MAX(timestamp) AS latest,
      COUNT(CASE from_backlog WHEN 1 THEN 1 END) AS backlog,
      COUNT(CASE from_backlog WHEN 0 THEN 1 END) AS queued
    FROM candidate
  ) AS totals INTO earliest, latest, backlog, spent;
END
$$;
