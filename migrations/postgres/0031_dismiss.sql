-- Made from sql/postgres/dismiss.sql by "npm run migrations". Never edit it.

-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Notes that the events in the JSON array p_event_ids need no run of the Dag, or with p_undo that they do after all.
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

  -- One caller at a time, and none while a scheduler makes a run. Producers go on.
  PERFORM FROM dag WHERE dag_id = p_dag_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such Dag';
  END IF;

  -- Those of events that have been cleaned.
  DELETE  FROM asset_link_dismissal
  WHERE dag_id = p_dag_id AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
  IF p_undo THEN
    DELETE  FROM asset_link_dismissal
    -- Without IS TRUE, PostgreSQL makes this a join, and reads the whole list for each row.
    WHERE dag_id = p_dag_id AND (event_id IN (SELECT unnest(ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )))) IS TRUE;
  ELSE
    INSERT  INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
    SELECT p_dag_id, e.timestamp, e.id, now(), p_note
    FROM (
      SELECT id, asset_id, timestamp
      FROM asset_event
      WHERE id = ANY (ARRAY(
        SELECT DISTINCT id FROM (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)) AS named
      ))
      OFFSET 0
    ) AS e
    WHERE NOT ((
      SELECT 1 FROM asset_link_dismissal AS dismissal
      WHERE dismissal.dag_id = p_dag_id AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
    ) IS NOT NULL);
  END IF;
  GET DIAGNOSTICS changed = ROW_COUNT;
END
$$;
