-- Made from sql/routines/render/fill_callback.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Puts a run's events into a waiting callback's request, in place of a placeholder.
-- From Airflow 3.2. callback_id is the 32 hexadecimal digits of callback.id.
CREATE OR REPLACE PROCEDURE asset_link_fill_callback(
  p_callback_id text,
  p_dag_run_id bigint,
  p_placeholder text,
  p_partition_keys boolean,
  INOUT outcome text DEFAULT NULL,
  INOUT event_count integer DEFAULT NULL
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
  v_outcome text;
  v_event_count bigint;
  v_fill_request_is_renderable boolean;
  v_fill_request_may_fit boolean;
  v_fill_request_is_filled boolean;
BEGIN
  IF p_callback_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: callback_id must be text';
  END IF;
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_placeholder IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: placeholder must be text';
  END IF;
  IF p_partition_keys IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: partition_keys must be true or false';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('callback') AND attname = 'data') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: fill_callback needs Airflow 3.2 or later; before it use fill_callback_request';
  END IF;
  -- Puts the events in its place. `outcome` is filled, or else too_large or not_renderable, and the row is then as it was.

  IF p_placeholder = '' THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: placeholder must not be empty';
  END IF;
  PERFORM FROM dag_run WHERE id = p_dag_run_id ;
  IF NOT FOUND THEN RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id; END IF;
  IF NOT EXISTS (
    SELECT 1 FROM callback
    WHERE id = CAST(p_callback_id AS uuid) AND REPLACE(CAST(data AS text), p_placeholder, '') <> CAST(data AS text)
  ) THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such callback with that placeholder';
  END IF;

  -- A rough size keeps the server from rendering gigabytes in vain.
  SELECT COUNT(*), COUNT(CASE WHEN json_typeof(e.extra::json) = 'object' AND json_typeof(asset.extra::json) = 'object' AND TRUE THEN 1 END) = COUNT(*),
    COALESCE(SUM(octet_length(e.extra::text) + octet_length(asset.extra::text) + 200), 0)
      < 2 * 268435455,
    FALSE
  FROM (SELECT event_id AS id FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id) AS wanted
  CROSS JOIN LATERAL (SELECT * FROM asset_event WHERE id = wanted.id OFFSET 0) AS e
  LEFT JOIN LATERAL (SELECT * FROM asset WHERE id = e.asset_id OFFSET 0) AS asset ON TRUE
  INTO v_event_count, v_fill_request_is_renderable, v_fill_request_may_fit, v_fill_request_is_filled;

  IF v_fill_request_is_renderable AND v_fill_request_may_fit THEN
    BEGIN
      UPDATE callback SET data = replace(data::text, p_placeholder, COALESCE((
        SELECT string_agg(COALESCE(btrim(to_json(CONCAT(
          '{"asset":{', '"name":', COALESCE(to_json(asset.name), 'null'), ',"uri":', COALESCE(to_json(asset.uri), 'null'), ',"extra":', asset.extra, '},',
          '"extra":', e.extra,
          ',"source_task_id":', COALESCE(to_json(e.source_task_id), 'null'),
          ',"source_dag_id":', COALESCE(to_json(e.source_dag_id), 'null'),
          ',"source_run_id":', COALESCE(to_json(e.source_run_id), 'null'),
          ',"source_map_index":', COALESCE(to_json(e.source_map_index), 'null'),
          ',"timestamp":"', REPLACE(to_char(e.timestamp AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000Z', 'Z'), '"',
          CASE WHEN p_partition_keys THEN CONCAT(',"partition_key":', COALESCE(to_json((
            SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
            FROM (SELECT NULLIF('', '') AS partition_key) AS earlier_release
          )), 'null')) ELSE '' END, ',"source_aliases":', array_to_json(ARRAY(
            SELECT json_build_object('name', (SELECT name FROM asset_alias WHERE id = source.alias_id))
            FROM asset_alias_asset_event AS source
            WHERE source.event_id = e.id
          )), '}'
        ))::text, '"'), p_placeholder), ',')
        FROM (SELECT event_id AS id FROM dagrun_asset_event AS link WHERE dag_run_id = p_dag_run_id ORDER BY link.ctid OFFSET 0) AS wanted
        CROSS JOIN LATERAL (SELECT * FROM asset_event WHERE id = wanted.id OFFSET 0) AS e
        LEFT JOIN LATERAL (SELECT * FROM asset WHERE id = e.asset_id OFFSET 0) AS asset ON TRUE
      ), ''))::jsonb WHERE id = CAST(p_callback_id AS uuid);
      v_fill_request_is_filled := TRUE;
    EXCEPTION WHEN program_limit_exceeded THEN NULL;
    END;
  END IF;
  SELECT CASE WHEN v_fill_request_is_filled THEN 'filled' WHEN v_fill_request_is_renderable OR NOT v_fill_request_may_fit THEN 'too_large' ELSE 'not_renderable' END INTO v_outcome;
  SELECT v_outcome AS outcome, v_event_count AS event_count INTO outcome, event_count;
END
$$;
