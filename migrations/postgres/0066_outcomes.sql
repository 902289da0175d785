-- Made from sql/routines/maintain/outcomes.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Looks at the runs among how_many ids from last_run_id down. It notes those that have failed, and forgets those that
-- have since succeeded. Returns the id to go on from, or NULL at the end. While another transaction sweeps, it looks at none.
CREATE OR REPLACE PROCEDURE asset_link_outcomes(
  p_last_run_id bigint,
  p_how_many bigint,
  INOUT next_run_id integer DEFAULT NULL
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
  v_swept_id bigint;
  v_last_id bigint;
  v_first_id bigint;
  v_changes bigint;
  v_successes bigint;
  v_oldest_change bigint;
  v_next_run_id bigint;
  v_ids text;
BEGIN
  IF p_last_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: last_run_id must be an integer';
  END IF;
  IF p_how_many IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: how_many must be an integer';
  END IF;
  IF p_how_many NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: how_many must be from 0 to 2147483647';
  END IF;
  SELECT MAX(id), MAX(id) - p_how_many + 1 FROM dag_run WHERE id <= p_last_run_id INTO v_last_id, v_first_id;
  SELECT v_last_id INTO v_next_run_id;
  SELECT swept_id FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id;
  IF v_swept_id IS NOT NULL THEN
    SELECT COALESCE(json_agg(id)::text, '[]'), COUNT(*), COUNT(CASE state WHEN 'success' THEN 1 END), MIN(id)
    FROM (
      SELECT run.id, run.state
      FROM dag_run AS run
      WHERE run.id BETWEEN v_first_id AND v_last_id AND CASE run.state
        WHEN 'failed' THEN NOT ((SELECT 1 FROM asset_link_failed_run AS noted WHERE noted.dag_id = run.dag_id AND noted.run_id = run.run_id ) IS NOT NULL) AND (
          SELECT event_id FROM dagrun_asset_event WHERE dag_run_id BETWEEN run.id AND run.id
          ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
        ) IS NOT NULL
        WHEN 'success' THEN ((SELECT 1 FROM asset_link_failed_run AS noted WHERE noted.dag_id = run.dag_id AND noted.run_id = run.run_id FOR UPDATE SKIP LOCKED) IS NOT NULL)
      END
      ORDER BY run.id DESC
      LIMIT 10
    ) AS changed
    INTO v_ids, v_changes, v_successes, v_oldest_change;

    IF v_changes > v_successes THEN
      INSERT INTO asset_link_failed_run (dag_id, run_id, dag_run_id, failed_at, last_event_id, event_ids)
      SELECT run.dag_id, run.run_id, run.id, COALESCE(run.end_date, run.run_after), (
        SELECT event_id FROM dagrun_asset_event WHERE dag_run_id BETWEEN run.id AND run.id
        ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
      ),
        (SELECT COALESCE(json_agg(event_id)::text, '[]') FROM dagrun_asset_event WHERE dag_run_id = run.id)
      FROM (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)) AS changed
      JOIN dag_run AS run ON run.id = changed.id
      WHERE COALESCE(run.state, '') = 'failed'
      ON CONFLICT DO NOTHING;
    END IF;

    IF v_successes > 0 THEN
      -- In two steps, since on MySQL a DELETE would lock the run that it asks about.
      UPDATE asset_link_failed_run SET last_event_id = NULL
      WHERE (dag_run_id IN (SELECT unnest(ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )))) IS TRUE AND (
        SELECT state = 'success' AND run_id = asset_link_failed_run.run_id FROM dag_run WHERE id = asset_link_failed_run.dag_run_id
      );
      DELETE FROM asset_link_failed_run
      WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_failed_run WHERE last_event_id IS NULL FOR UPDATE SKIP LOCKED));
    END IF;

    SELECT MAX(id) FROM dag_run WHERE id < CASE WHEN v_changes = 10 THEN v_oldest_change ELSE v_first_id END
    INTO v_next_run_id;
  END IF;
  SELECT v_next_run_id AS next_run_id INTO next_run_id;
END
$$;
