-- Made from sql/routines/operate/replay.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Has the Dag's next runs take the events in the JSON array event_ids, even those that it has had.
-- It passes over those that are dismissed or not on the Dag's schedule. A partitioned Dag gets none.
CREATE OR REPLACE PROCEDURE asset_link_replay(
  p_dag_id text,
  p_event_ids text,
  INOUT queued integer DEFAULT NULL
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
  v_queue_names_events boolean;
  v_chosen text;
  v_queued bigint;
  v_unrecorded_run_id bigint;
BEGIN
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
  END IF;
  IF p_event_ids IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: event_ids must be text';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the replay rule needs a READ COMMITTED transaction';
  END IF;
  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
  PERFORM FROM dag WHERE dag_id = p_dag_id FOR SHARE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such Dag';
  END IF;
  SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') INTO v_queue_names_events;

  SELECT COALESCE(json_agg(e.id)::text, '[]'), COUNT(*)
  FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
    SELECT DISTINCT id FROM (
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    ) AS given
  )) OFFSET 0) AS e
  WHERE NOT ((
    SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
    FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
  ) IS TRUE) AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
    AND ((e.asset_id IN (SELECT unnest(ARRAY(
      SELECT DISTINCT asset_id
      FROM (
        SELECT dag_id, asset_id, 'direct' AS route, created_at
        FROM dag_schedule_asset_reference AS scheduled
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, 'reference', scheduled.created_at
        FROM dag_schedule_asset_name_reference AS scheduled
        JOIN asset ON asset.name = scheduled.name
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, 'reference', scheduled.created_at
        FROM dag_schedule_asset_uri_reference AS scheduled
        JOIN asset ON asset.uri = scheduled.uri
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
      ) AS subscription
    )))) OR ((
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      WHERE by_alias.dag_id = p_dag_id AND TRUE
        AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
      LIMIT 1
    ) IS NOT NULL))
    AND NOT ((
      SELECT 1 FROM asset_link_dismissal AS dismissal
      WHERE dismissal.dag_id = p_dag_id AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
    ) IS NOT NULL)
  INTO v_chosen, v_queued;

  -- When a scheduler records this run, its links must not count as the replay.
  SELECT MAX(run.id) FROM dag_run AS run
  WHERE run.dag_id = p_dag_id AND run.run_type = 'asset_triggered' AND NOT ((
    SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
      run.id < mark.dag_run_id AND run.run_after <= mark.run_after
      AND (run.queued_at > mark.linked_at AND (
        SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
        FROM (SELECT timestamptz '-infinity' AS created_at) AS earlier_release
      ) > mark.linked_at) IS NOT TRUE
    ))
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = run.dag_id
  ) IS TRUE)
  INTO v_unrecorded_run_id;

  INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id, again_at)
  SELECT p_dag_id, e.timestamp, e.id, 'owed', v_unrecorded_run_id, statement_timestamp()
  FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
    SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_chosen AS jsonb)) WITH ORDINALITY AS listed (value, place)
  )) OFFSET 0) AS e
  ON CONFLICT (dag_id, event_at, event_id) DO UPDATE SET state = 'owed', dag_run_id = v_unrecorded_run_id, again_at = statement_timestamp();

  -- Writes queue rows for the events in the JSON array event_ids: one for each asset, or from 3.4 one for each event.
  IF NOT v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT DISTINCT e.asset_id, p_dag_id, statement_timestamp()
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_chosen AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    ON CONFLICT DO NOTHING;
  END IF;

  IF v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, p_dag_id, statement_timestamp(), e.id
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_chosen AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    ON CONFLICT DO NOTHING;
  END IF;
  SELECT v_queued AS queued INTO queued;
END
$$;
