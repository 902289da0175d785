-- Made from sql/routines/read/queue_waiting.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Counts up to most_events of the queued events that a Dag has not had, and says when the oldest was queued.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_waiting(
  p_dag_id text,
  p_most_events bigint,
  INOUT events integer DEFAULT NULL,
  INOUT oldest text DEFAULT NULL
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
  IF p_most_events IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: most_events must be an integer';
  END IF;
  IF p_most_events NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: most_events must be from 0 to 2147483647';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
  END IF;
  SELECT COUNT(*) AS events, to_char(MIN(created_at) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS oldest
  FROM (
    SELECT created_at
    FROM asset_dag_run_queue
    -- Only the primary key can serve this comparison and this order.
    WHERE target_dag_id BETWEEN p_dag_id AND p_dag_id AND NOT (CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = p_dag_id)
      THEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = p_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
      ) IS NOT NULL)
      ELSE FALSE
    END OR CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = p_dag_id)
      THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = p_dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
      ELSE TRUE
    END AND ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id BETWEEN asset_event_id AND asset_event_id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL))
    ORDER BY target_dag_id, asset_event_id
    LIMIT p_most_events
  ) AS waiting INTO events, oldest;
END
$$;
