-- Made from sql/routines/read/cap.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Says how many events one run of a Dag may take, by its tag or else by max_events, or why it has no cap.
-- Writes nothing and locks nothing.
CREATE OR REPLACE PROCEDURE asset_link_cap(
  p_dag_id text,
  p_max_events bigint,
  INOUT max_events integer DEFAULT NULL,
  INOUT exemption text DEFAULT NULL,
  INOUT wrong_tag text DEFAULT NULL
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
  IF p_max_events IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be an integer';
  END IF;
  IF p_max_events NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be from 0 to 2147483647';
  END IF;
  SELECT
    CASE WHEN exemption IS NULL THEN wanted ELSE 0 END AS max_events,
    CASE WHEN wanted > 0 THEN exemption END AS exemption,
    wrong_tag
  FROM (
    SELECT
      COALESCE(CASE WHEN COUNT(*) = 1 THEN MIN(tagged_cap) END, p_max_events) AS wanted,
      CASE WHEN COUNT(*) > 1 OR MIN(tagged_cap) IS NULL THEN MIN(name) END AS wrong_tag,
      CASE
        WHEN ((
          SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
          FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
        ) IS TRUE) THEN 'partitioned'
        WHEN ((
          SELECT (SELECT timetable_asset_gated FROM dag AS later WHERE later.dag_id = p_dag_id)
          FROM (SELECT FALSE AS timetable_asset_gated) AS earlier_release
        ) IS TRUE) THEN 'asset_gated'
        WHEN (SELECT jsonb_path_exists(CAST(asset_expression AS jsonb), '$.**.all[1]') FROM dag AS asked WHERE asked.dag_id = p_dag_id) THEN 'and_condition'
      END AS exemption
    FROM (
      SELECT name, CASE WHEN TRIM(SUBSTR(name, 20)) ~ '^[0-9]{1,9}$' THEN CAST(TRIM(SUBSTR(name, 20)) AS integer) END AS tagged_cap
      FROM (SELECT name FROM dag_tag WHERE dag_id = p_dag_id) AS tags
      WHERE LOWER(SUBSTR(name, 1, 19)) = 'max_events_per_run:'
    ) AS tagged
  ) AS asked INTO max_events, exemption, wrong_tag;
END
$$;
