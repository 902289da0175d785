-- Made from sql/rules/dismiss.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

CREATE OR REPLACE PROCEDURE asset_link_dismiss(
  p_dag_id text,
  p_event_ids text,
  p_note text,
  p_undo boolean,
  INOUT changed integer DEFAULT NULL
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
  v_misfit text;
  v_before bigint; v_changed bigint;
  v_last_run_at timestamptz;
BEGIN
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
  END IF;
  IF p_event_ids IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: event_ids must be text';
  END IF;

  IF p_undo IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: undo must be true or false';
  END IF;

  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
  PERFORM FROM dag WHERE dag_id = p_dag_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such Dag';
  END IF;

  -- A dismissal goes with its event.
  DELETE FROM asset_link_dismissal
  WHERE dag_id = p_dag_id AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
  SELECT COUNT(*) FROM asset_link_dismissal WHERE dag_id = p_dag_id INTO v_before;

  IF p_undo THEN
    DELETE FROM asset_link_dismissal WHERE dag_id = p_dag_id AND (event_id IN (SELECT unnest(ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )))) IS TRUE;
    UPDATE asset_link_exception SET state = 'owed' WHERE dag_id = p_dag_id AND state = 'dismissed' AND (event_id IN (SELECT unnest(ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )))) IS TRUE;
  END IF;

  IF NOT p_undo THEN
    INSERT INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
    SELECT p_dag_id, e.timestamp, e.id, now(), p_note
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT DISTINCT id FROM (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)) AS named
    )) OFFSET 0) AS e
    ON CONFLICT DO NOTHING;

    SELECT CASE
      WHEN (SELECT 1 FROM dag_run WHERE dag_id = p_dag_id LIMIT 1 OFFSET 1000) IS NULL
      -- A Dag with few runs: read them all.
      THEN (
        SELECT MAX(COALESCE(run_after))
        FROM dag_run
        WHERE dag_id = p_dag_id AND run_type = 'asset_triggered' AND COALESCE(run_after) < timestamptz 'infinity'
      )
      -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
      ELSE (
        SELECT run_after
        FROM dag_run
        WHERE COALESCE(dag_id) = p_dag_id AND run_type = 'asset_triggered' AND run_after < timestamptz 'infinity'
        ORDER BY run_after DESC
        LIMIT 1
      )
    END
    INTO v_last_run_at;
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'dismissed', NULL
    FROM (
      SELECT p_dag_id AS dag_id, e.id, e.timestamp
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT DISTINCT id FROM (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)) AS named
      )) OFFSET 0) AS e
      WHERE NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) AND COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
        SELECT CASE
          WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
          ELSE 'waiting'
        END
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = p_dag_id AND e.timestamp > mark.since
      )) IN ('waiting', 'owed'), e.timestamp > v_last_run_at, TRUE)
    ) AS chosen
    ON CONFLICT (dag_id, event_at, event_id) DO UPDATE SET state = 'dismissed', dag_run_id = NULL;
  END IF;

  SELECT ABS(COUNT(*) - v_before) FROM asset_link_dismissal WHERE dag_id = p_dag_id INTO v_changed;
  SELECT v_changed AS changed INTO changed;
END
$$;
