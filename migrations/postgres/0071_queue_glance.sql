-- Made from sql/routines/read/queue_glance.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Says which assets have news for which Dags, from no more than the newest most_rows of each Dag's queue.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_glance(
  p_most_rows bigint,
  INOUT sample text DEFAULT NULL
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
  IF p_most_rows IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: most_rows must be an integer';
  END IF;
  IF p_most_rows NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: most_rows must be from 0 to 2147483647';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
  END IF;
  IF (CASE WHEN p_most_rows < 2147483647 THEN (SELECT 1 FROM asset_dag_run_queue LIMIT 1 OFFSET p_most_rows) END) IS NOT NULL THEN
    SELECT COALESCE(json_agg(json_build_array(dag_id, length, newest, unconsumed))::text, '[]') AS sample
    FROM (
      SELECT
        dag_id, length, newest,
        CASE WHEN NOT (CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
          THEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND dismissal.event_id = waiting.newest
          ) IS NOT NULL)
          ELSE FALSE
        END OR CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = waiting.dag_id)
          THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = waiting.dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND noted.event_id = waiting.newest) IS TRUE)
          ELSE TRUE
        END AND ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN waiting.newest AND waiting.newest
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)) THEN newest
        ELSE (
          SELECT MAX(older.asset_event_id)
          FROM asset_dag_run_queue AS older
          WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
            AND NOT (CASE
              WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
              THEN ((
                SELECT 1 FROM asset_link_dismissal AS dismissal
                WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND dismissal.event_id = older.asset_event_id
              ) IS NOT NULL)
              ELSE FALSE
            END OR CASE
              WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = waiting.dag_id)
              THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
                WHERE noted.dag_id = waiting.dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND noted.event_id = older.asset_event_id) IS TRUE)
              ELSE TRUE
            END AND ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id BETWEEN older.asset_event_id AND older.asset_event_id
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL))
        ) END AS unconsumed
      FROM (
        SELECT target_dag_id AS dag_id, asset_id + 0 AS asset_id, COUNT(*) AS length, MAX(asset_event_id) AS newest
        FROM (SELECT queued.target_dag_id, queued.asset_id, queued.asset_event_id
        FROM dag
        CROSS JOIN LATERAL (
          SELECT target_dag_id, asset_id, asset_event_id
          FROM asset_dag_run_queue
          WHERE target_dag_id BETWEEN dag.dag_id AND dag.dag_id
          ORDER BY target_dag_id DESC, asset_event_id DESC
          LIMIT p_most_rows
        ) AS queued) AS newest_rows
        -- Grouped by the column itself, each row would be looked up from the index on asset_id.
        GROUP BY target_dag_id, asset_id + 0
      ) AS waiting
    ) AS sampled INTO sample;
    RETURN;
  END IF;
  SELECT COALESCE(json_agg(json_build_array(dag_id, length, newest, unconsumed))::text, '[]') AS sample
  FROM (
    SELECT
      dag_id, length, newest,
      CASE WHEN NOT (CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
        THEN ((
          SELECT 1 FROM asset_link_dismissal AS dismissal
          WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND dismissal.event_id = waiting.newest
        ) IS NOT NULL)
        ELSE FALSE
      END OR CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = waiting.dag_id)
        THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = waiting.dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = waiting.newest) AND noted.event_id = waiting.newest) IS TRUE)
        ELSE TRUE
      END AND ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN waiting.newest AND waiting.newest
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)) THEN newest
      ELSE (
        SELECT MAX(older.asset_event_id)
        FROM asset_dag_run_queue AS older
        WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
          AND NOT (CASE
            WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = waiting.dag_id)
            THEN ((
              SELECT 1 FROM asset_link_dismissal AS dismissal
              WHERE dismissal.dag_id = waiting.dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND dismissal.event_id = older.asset_event_id
            ) IS NOT NULL)
            ELSE FALSE
          END OR CASE
            WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = waiting.dag_id)
            THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
              WHERE noted.dag_id = waiting.dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = older.asset_event_id) AND noted.event_id = older.asset_event_id) IS TRUE)
            ELSE TRUE
          END AND ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id BETWEEN older.asset_event_id AND older.asset_event_id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = waiting.dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL))
      ) END AS unconsumed
    FROM (
      SELECT target_dag_id AS dag_id, asset_id + 0 AS asset_id, COUNT(*) AS length, MAX(asset_event_id) AS newest
      FROM asset_dag_run_queue
      -- Grouped by the column itself, each row would be looked up from the index on asset_id.
      GROUP BY target_dag_id, asset_id + 0
    ) AS waiting
  ) AS sampled INTO sample;
END
$$;
