-- Made from sql/routines/render/listed_json.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

CREATE OR REPLACE PROCEDURE asset_link_listed_json(
  p_event_ids text,
  p_rest_api boolean,
  p_partition_keys boolean,
  p_triggering boolean,
  INOUT events text DEFAULT NULL,
  INOUT event_count integer DEFAULT NULL,
  INOUT ids_done integer DEFAULT NULL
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
  v_is_from_3_4 boolean;
  v_triggering text;
BEGIN
  IF p_event_ids IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: event_ids must be text';
  END IF;
  IF p_rest_api IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: rest_api must be true or false';
  END IF;
  IF p_partition_keys IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: partition_keys must be true or false';
  END IF;
  IF p_triggering IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: triggering must be true or false';
  END IF;
  SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') INTO v_is_from_3_4;

  -- A run's newest event counts as its trigger. Finding it reads the whole run, which is needless if its last link is later than all of these.
  IF p_triggering THEN
    SELECT COALESCE(json_agg((runs.dag_run_id * 4294967296 + (
      SELECT e.id
      FROM (SELECT 1 AS one) AS one
      CROSS JOIN LATERAL (SELECT event_id FROM dagrun_asset_event WHERE dag_run_id = runs.dag_run_id OFFSET 0) AS link
      CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = link.event_id OFFSET 0) AS e
      ORDER BY e.timestamp DESC, e.id DESC
      LIMIT 1
    )))::text, '[]')
    FROM (
      SELECT link.dag_run_id, MAX(e.timestamp) AS newest_at, MAX(e.id) AS highest_id
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )) OFFSET 0) AS e
      CROSS JOIN LATERAL (
        -- In order, for the reason given in `consumed`.
        SELECT dag_run_id FROM dagrun_asset_event WHERE event_id BETWEEN e.id AND e.id ORDER BY event_id OFFSET 0
      ) AS link
      GROUP BY link.dag_run_id
    ) AS runs
    WHERE (
      SELECT (runs.newest_at, runs.highest_id) >= (last_linked.timestamp, last_linked.id)
      FROM asset_event AS last_linked WHERE last_linked.id = (
        SELECT event_id FROM dagrun_asset_event WHERE dag_run_id BETWEEN runs.dag_run_id AND runs.dag_run_id
        ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
      )
    )
    INTO v_triggering;
  END IF;

  SELECT CASE WHEN count(*) FILTER (WHERE fits AND body IS NULL) = 0
    THEN concat('[', string_agg(body, ',' ORDER BY place) FILTER (WHERE fits), ']')
  END AS events,
    COUNT(CASE WHEN fits THEN 1 END) AS event_count,
    COALESCE(MIN(CASE WHEN NOT fits THEN place END) - 1, jsonb_array_length(CAST(p_event_ids AS jsonb))) AS ids_done
  FROM (
    SELECT rendered.*,
      ROW_NUMBER() OVER so_far <= 9223372036854775807
        AND COALESCE(SUM(octet_length(body)) OVER so_far, 0) - COALESCE(octet_length(body), 0) < 1000000 AS fits
    FROM (
      SELECT wanted.place,
        CASE WHEN json_typeof(e.extra::json) = 'object' AND json_typeof(asset.extra::json) = 'object' AND TRUE THEN CONCAT(
          '{"id":', e.id, ',',
          CASE
            WHEN p_rest_api THEN CONCAT('"asset_id":', e.asset_id, ',', '"name":', COALESCE(to_json(asset.name), 'null'), ',"uri":', COALESCE(to_json(asset.uri), 'null'), ',"group":', COALESCE(to_json(asset."group"), 'null'))
            ELSE CONCAT('"asset":{', '"name":', COALESCE(to_json(asset.name), 'null'), ',"uri":', COALESCE(to_json(asset.uri), 'null'), ',"group":', COALESCE(to_json(asset."group"), 'null'), ',"extra":', asset.extra, '}')
          END,
          CASE
            WHEN p_rest_api AND v_is_from_3_4 THEN CONCAT(',"source_task_instance_id":', COALESCE(to_json((
              SELECT (SELECT source_task_instance_id FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULLIF('', '') AS source_task_instance_id) AS earlier_release
            )), 'null'))
            ELSE ''
          END,
          ',', '"extra":', e.extra,
          ',"source_task_id":', COALESCE(to_json(e.source_task_id), 'null'),
          ',"source_dag_id":', COALESCE(to_json(e.source_dag_id), 'null'),
          ',"source_run_id":', COALESCE(to_json(e.source_run_id), 'null'),
          ',"source_map_index":', COALESCE(to_json(e.source_map_index), 'null'),
          ',"timestamp":"', REPLACE(to_char(e.timestamp AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000Z', 'Z'), '"',
          CASE WHEN p_partition_keys THEN CONCAT(',"partition_key":', COALESCE(to_json((
            SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
            FROM (SELECT NULLIF('', '') AS partition_key) AS earlier_release
          )), 'null')) ELSE '' END, ',"created_dagruns":[', (
            SELECT COALESCE((
              SELECT string_agg(CONCAT(
                '{"run_id":', COALESCE(to_json(run.run_id), 'null'), ',"dag_id":', COALESCE(to_json(run.dag_id), 'null'),
                ',"logical_date":', CASE WHEN run.logical_date IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(to_char(run.logical_date AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000Z', 'Z'), '"') END,
                ',"start_date":', CASE WHEN COALESCE(run.start_date, CASE WHEN NOT v_is_from_3_4 THEN COALESCE(run.queued_at, run.run_after) END) IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(to_char(COALESCE(run.start_date, CASE WHEN NOT v_is_from_3_4 THEN COALESCE(run.queued_at, run.run_after) END) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000Z', 'Z'), '"') END,
                ',"end_date":', CASE WHEN run.end_date IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(to_char(run.end_date AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000Z', 'Z'), '"') END,
                ',"state":', COALESCE(to_json(run.state), 'null'),
                ',"data_interval_start":', CASE WHEN run.data_interval_start IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(to_char(run.data_interval_start AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000Z', 'Z'), '"') END,
                ',"data_interval_end":', CASE WHEN run.data_interval_end IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(to_char(run.data_interval_end AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000Z', 'Z'), '"') END,
                CASE WHEN p_partition_keys THEN CONCAT(',"partition_key":', COALESCE(to_json(partition_key), 'null')) ELSE '' END, CASE
                  WHEN NOT p_triggering THEN ''
                  WHEN ((run.id * 4294967296 + e.id) IN (SELECT unnest(ARRAY(
                    SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_triggering AS jsonb)) WITH ORDINALITY AS listed (value, place)
                  )))) THEN ',"triggering":true'
                  ELSE ',"triggering":false'
                END, '}'
              ), ',')
              FROM (SELECT 1 AS one) AS one
              CROSS JOIN LATERAL (
                -- In order, for the reason given in `consumed`.
                SELECT dag_run_id FROM dagrun_asset_event WHERE event_id BETWEEN e.id AND e.id ORDER BY event_id OFFSET 0
              ) AS link
              JOIN dag_run AS run ON run.id = link.dag_run_id
            ), '')
            FROM (SELECT NULLIF('', '') AS partition_key) AS before_3_2
          ), ']}'
        ) END AS body
      FROM (SELECT CAST(listed.value AS bigint) AS id, listed.place FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)) AS wanted
      CROSS JOIN LATERAL (SELECT * FROM asset_event WHERE id = wanted.id OFFSET 0) AS e
      LEFT JOIN LATERAL (SELECT * FROM asset WHERE id = e.asset_id OFFSET 0) AS asset ON TRUE
      LIMIT 9223372036854775807 -- Or each is rendered again wherever it is named.
    ) AS rendered
    WINDOW so_far AS (ORDER BY place ROWS UNBOUNDED PRECEDING)
  ) AS page INTO events, event_count, ids_done;
END
$$;
