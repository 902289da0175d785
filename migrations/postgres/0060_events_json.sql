-- Made from sql/routines/render/events_json.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

CREATE OR REPLACE PROCEDURE asset_link_events_json(
  p_dag_run_id bigint,
  p_after_event_id bigint,
  p_max_events bigint,
  p_partition_keys boolean,
  INOUT events text DEFAULT NULL,
  INOUT event_count integer DEFAULT NULL,
  INOUT last_event_id integer DEFAULT NULL,
  INOUT more boolean DEFAULT NULL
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
  v_and_one_more bigint;
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_after_event_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: after_event_id must be an integer';
  END IF;
  IF p_max_events IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be an integer';
  END IF;
  IF p_partition_keys IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: partition_keys must be true or false';
  END IF;
  IF p_max_events NOT BETWEEN 1 AND 10000 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be from 1 to 10000';
  END IF;
  PERFORM FROM dag_run WHERE id = p_dag_run_id ;
  IF NOT FOUND THEN RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id; END IF;
  -- One row more than can fit tells whether any remain.

  SELECT CASE WHEN count(*) FILTER (WHERE fits AND body IS NULL) = 0
    THEN concat('[', string_agg(body, ',' ORDER BY written) FILTER (WHERE fits), ']')
  END AS events,
    COUNT(CASE WHEN fits THEN 1 END) AS event_count,
    MAX(CASE WHEN fits THEN place END) AS last_event_id,
    COUNT(CASE WHEN NOT fits THEN 1 END) > 0 AS more
  FROM (
    SELECT rendered.*,
      ROW_NUMBER() OVER so_far <= p_max_events
        AND COALESCE(SUM(octet_length(body)) OVER so_far, 0) - COALESCE(octet_length(body), 0) < 1000000 AS fits
    FROM (
      SELECT e.id AS place, link.ctid AS written,
        CASE WHEN json_typeof(e.extra::json) = 'object' AND json_typeof(asset.extra::json) = 'object' AND TRUE THEN CONCAT(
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
        ) END AS body
      FROM dagrun_asset_event AS link
      CROSS JOIN LATERAL (SELECT * FROM asset_event WHERE id = link.event_id OFFSET 0) AS e
      LEFT JOIN LATERAL (SELECT * FROM asset WHERE id = e.asset_id OFFSET 0) AS asset ON TRUE
      -- Only the primary key has this order. With `dag_run_id =`, the index of all runs' events would have it too.
      WHERE (link.dag_run_id, link.event_id) > (p_dag_run_id, p_after_event_id) AND link.dag_run_id <= p_dag_run_id
      ORDER BY link.dag_run_id, link.event_id
      LIMIT p_max_events + 1
    ) AS rendered
    WINDOW so_far AS (ORDER BY place ROWS UNBOUNDED PRECEDING)
  ) AS page INTO events, event_count, last_event_id, more;
END
$$;
