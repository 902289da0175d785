-- Made from sql/routines/read/waiting.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Counts up to most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
CREATE OR REPLACE PROCEDURE asset_link_waiting(
  p_dag_id text,
  p_unconsumed boolean,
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
  v_last_run_at timestamptz;
  v_from timestamptz;
BEGIN
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
  END IF;
  IF p_unconsumed IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: unconsumed must be true or false';
  END IF;
  IF p_most_events IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: most_events must be an integer';
  END IF;
  IF p_most_events NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: most_events must be from 0 to 2147483647';
  END IF;
  -- Every column that these rules read is still there in 3.4, so only this stops them giving a wrong answer.
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> FALSE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  -- Airflow's window starts at the Dag's last run, and the unconsumed rule at its mark.
  SELECT COALESCE(
    CASE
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
    END,
    CASE WHEN NOT FALSE THEN (
      SELECT MIN(since)
      FROM (
        SELECT (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        ) AS since
        UNION ALL
        SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = p_dag_id) >= (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        )) IS NOT TRUE
          THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = p_dag_id) END
        UNION ALL
        SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) - interval '1 microsecond'
        FROM (
          SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id GROUP BY asset_id
        ) AS queued
        WHERE queued.created_at < (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        )
      ) AS signs
    ) END,
    timestamptz '-infinity'
  )
  INTO v_last_run_at;
  SELECT COALESCE((
    SELECT event_at - interval '1 microsecond' FROM asset_link_mark WHERE dag_id = p_dag_id AND p_unconsumed AND dag_run_id > 0
  ), v_last_run_at)
  INTO v_from;

  WITH source AS (
    SELECT asset_id, MAX(is_whole) AS is_whole
    FROM (
      SELECT asset_id, 1 AS is_whole FROM (SELECT DISTINCT asset_id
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
      ) AS subscription) AS whole
      UNION ALL
      SELECT resolved.asset_id, 0
      FROM dag_schedule_asset_alias_reference AS by_alias
      JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
      WHERE by_alias.dag_id = p_dag_id
    ) AS ways
    WHERE NOT ((
      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
    ) IS TRUE) AND (
      EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id)
      OR EXISTS (SELECT 1 FROM dag WHERE dag_id = p_dag_id AND NOT is_paused AND NOT is_stale)
    )
    GROUP BY asset_id
  ),
  waiting AS (
    -- A replayed event has waited only since it was asked for.
    SELECT COALESCE((SELECT again_at FROM asset_link_exception AS noted
      WHERE noted.dag_id = p_dag_id AND noted.event_at = late.timestamp AND noted.event_id = late.id), timestamp) AS instant
    FROM (
      SELECT e.id, e.timestamp
      FROM asset_link_exception AS noted
      CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = noted.event_id OFFSET 0) AS e
      WHERE noted.state = 'owed' AND noted.dag_id = p_dag_id AND e.timestamp = noted.event_at
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND p_unconsumed AND e.timestamp <= v_from
        AND NOT ((
          SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
          FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
        ) IS TRUE) AND (
          EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id)
          OR EXISTS (SELECT 1 FROM dag WHERE dag_id = p_dag_id AND NOT is_paused AND NOT is_stale)
        ) AND (NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN e.id AND e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE))
      LIMIT p_most_events
    ) AS late
    UNION ALL
    SELECT instant
    FROM (
      SELECT e.timestamp AS instant
      FROM source
      CROSS JOIN LATERAL (
        SELECT id, timestamp
        FROM asset_event
        WHERE asset_id = source.asset_id AND timestamp > v_from
        OFFSET 0 -- One index range for each asset, whatever the statistics say.
      ) AS e
      WHERE TRUE
        AND (source.is_whole = 1 OR ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = p_dag_id
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL))
        AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NULL
        AND (e.timestamp > v_last_run_at OR (NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN e.id AND e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)))
        AND COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
          SELECT CASE
            WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
            ELSE 'waiting'
          END
          FROM asset_link_mark AS mark
          WHERE mark.dag_id = p_dag_id AND e.timestamp > mark.since
        )), 'waiting') IN ('waiting', 'owed')
      LIMIT p_most_events
    ) AS recent
    LIMIT p_most_events
  )
  SELECT COUNT(*) AS events, to_char(MIN(instant) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS oldest FROM waiting INTO events, oldest;
END
$$;
