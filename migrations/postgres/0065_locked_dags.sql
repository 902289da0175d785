-- Made from sql/routines/read/locked_dags.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Lists the Dags whose mark, or oldest owed event, another transaction has locked. It finds out by locking
-- those of all the others, so end the transaction at once. Writes nothing.
CREATE OR REPLACE PROCEDURE asset_link_locked_dags(
  INOUT dag_ids text DEFAULT NULL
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
  
  SELECT COALESCE(json_agg(mark.dag_id)::text, '[]') AS dag_ids
  FROM asset_link_mark AS mark
  WHERE (SELECT 1 FROM asset_link_mark AS own WHERE own.dag_id = mark.dag_id FOR UPDATE SKIP LOCKED) IS NULL
    OR (
      SELECT event_id FROM asset_link_exception AS noted
      WHERE noted.state = 'owed' AND noted.dag_id = mark.dag_id
      ORDER BY event_at, event_id
      LIMIT 1
    ) <> COALESCE((
      SELECT event_id FROM asset_link_exception AS noted
      WHERE noted.state = 'owed' AND noted.dag_id = mark.dag_id
      ORDER BY event_at, event_id
      LIMIT 1 FOR UPDATE SKIP LOCKED
    ), 0) INTO dag_ids;
END
$$;
