-- Made from sql/routines/maintain/resume.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Starts the mark of a run's Dag, or readies it for runs that were made or deleted without us, or for a new schedule.
-- The routines that link and record call it. It returns nothing.
CREATE OR REPLACE PROCEDURE asset_link_resume(
  p_dag_run_id bigint,
  p_catchup boolean,
  p_lookback_seconds bigint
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
  v_dag_made_at timestamptz;
  v_last_gain_at timestamptz;
  v_earliest_gain_at timestamptz;
  v_doubt_until timestamptz;
  v_dag_is_new boolean;
  v_has_mark boolean;
  v_mark_since timestamptz;
  v_mark_event_at timestamptz;
  v_mark_event_id bigint;
  v_mark_alias_event_id bigint;
  v_mark_max_id_linked_by_airflow bigint;
  v_mark_assets text;
  v_mark_has_aliases boolean;
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_catchup IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: catchup must be true or false';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  DECLARE
    v_misfit text;
  BEGIN
    SELECT dag_id, run_after INTO v_dag_id, v_run_after FROM dag_run WHERE id = p_dag_run_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
      RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id;
    END IF;

    v_misfit := (
      SELECT (
        SELECT CASE
          WHEN run.run_type NOT IN ('asset_triggered', 'scheduled') THEN 'the run is neither asset-triggered nor asset-gated'
          WHEN partition_key IS NOT NULL THEN 'the run is partitioned, and the key log is its record'
        END
        FROM dag_run AS run
        WHERE run.id = p_dag_run_id
      )
      FROM (SELECT NULL AS partition_key) AS before_3_2
    );
    IF v_misfit IS NOT NULL THEN
      RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
    END IF;
  END;

  SELECT CASE
    WHEN ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
      SELECT MIN(created_at)
      FROM (
        SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
        UNION ALL
        SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
        UNION ALL
        SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
        UNION ALL
        SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
      ) AS schedule_row
      WHERE CASE kind
        WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
        WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
        WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
        WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
        ELSE TRUE
      END
    ) <= mark.linked_at THEN FALSE
    ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = v_dag_id) > mark.linked_at
      AND NOT EXISTS (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id AND id <> p_dag_run_id AND queued_at <= mark.linked_at)
  END IS TRUE
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = v_dag_id
  INTO v_dag_is_new;
  IF v_dag_is_new THEN
    DELETE FROM asset_link_mark WHERE dag_id = v_dag_id;
    SELECT MIN(created_at) FROM dag_version WHERE dag_id = v_dag_id INTO v_dag_made_at;
    -- A replay that was asked for since then is the new Dag's.
    DELETE FROM asset_link_exception
    WHERE dag_id = v_dag_id AND state <> 'dismissed' AND (again_at >= v_dag_made_at) IS NOT TRUE;
    DELETE FROM asset_link_failed_run WHERE dag_id = v_dag_id;
    DELETE FROM asset_link_pause WHERE dag_id = v_dag_id;
  END IF;

  SELECT COUNT(*) > 0 FROM asset_link_mark WHERE dag_id = v_dag_id  INTO v_has_mark;
  IF NOT v_has_mark THEN
    SELECT COALESCE(
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id LIMIT 1 OFFSET 1000) IS NULL
        -- A Dag with few runs: read them all.
        THEN (
          SELECT MAX(COALESCE(run_after))
          FROM dag_run
          WHERE dag_id = v_dag_id AND run_type = 'asset_triggered' AND COALESCE(run_after) < v_run_after
        )
        -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
        ELSE (
          SELECT run_after
          FROM dag_run
          WHERE COALESCE(dag_id) = v_dag_id AND run_type = 'asset_triggered' AND run_after < v_run_after
          ORDER BY run_after DESC
          LIMIT 1
        )
      END,
      CASE WHEN NOT p_catchup THEN (
        SELECT MIN(since)
        FROM (
          SELECT (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
            ) AS schedule_row
            WHERE CASE kind
              WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              ELSE TRUE
            END
          ) AS since
          UNION ALL
          SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = v_dag_id) >= (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
            ) AS schedule_row
            WHERE CASE kind
              WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              ELSE TRUE
            END
          )) IS NOT TRUE
            THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = v_dag_id) END
          UNION ALL
          SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) - interval '1 microsecond'
          FROM (
            SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = v_dag_id GROUP BY asset_id
          ) AS queued
          WHERE queued.created_at < (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
            ) AS schedule_row
            WHERE CASE kind
              WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              ELSE TRUE
            END
          )
        ) AS signs
      ) END,
      timestamptz '-infinity'
    )
    INTO v_mark_since;
    INSERT INTO asset_link_mark (dag_id, since, event_at, event_id, alias_event_id, dag_run_id, run_id, run_after, linked_at)
    SELECT v_dag_id, v_mark_since, v_mark_since, 9223372036854775807, 0, 0, '', v_mark_since, v_mark_since;
  END IF;

  -- Runs that Airflow has linked may have events that are beyond the mark.
  SELECT CASE
    WHEN NOT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE THEN (SELECT MAX((
      SELECT event_id FROM dagrun_asset_event WHERE dag_run_id BETWEEN run.id AND run.id
      ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
    )) FROM dag_run AS run WHERE run.dag_id = v_dag_id)
    WHEN CASE
      WHEN (SELECT MAX(id) FROM dag_run) - mark.dag_run_id > 1000 AND (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id LIMIT 1 OFFSET 1000) IS NULL
      THEN EXISTS (
        SELECT FROM dag_run AS other
        WHERE other.dag_id = v_dag_id AND other.run_type = 'asset_triggered' AND other.id + 0 > mark.dag_run_id AND other.id <> p_dag_run_id
      )
      ELSE EXISTS (
        SELECT FROM dag_run AS other
        WHERE COALESCE(other.dag_id) = v_dag_id AND other.run_type = 'asset_triggered' AND other.id > mark.dag_run_id AND other.id <> p_dag_run_id
      )
    END
    THEN (SELECT MAX((
      SELECT event_id FROM dagrun_asset_event WHERE dag_run_id BETWEEN run.id AND run.id
      ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
    )) FROM dag_run AS run WHERE run.id > mark.dag_run_id AND COALESCE(run.dag_id, '') = v_dag_id)
    ELSE (
      SELECT event_id FROM dagrun_asset_event WHERE dag_run_id BETWEEN p_dag_run_id AND p_dag_run_id
      ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
    )
  END, CASE WHEN NOT p_catchup THEN CASE WHEN mark.asset_ids IS NOT NULL AND ((SELECT created_at FROM dag_version WHERE dag_id = v_dag_id ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE THEN (
    SELECT MAX(created_at) FROM (SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
    UNION ALL
    SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
    UNION ALL
    SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
    UNION ALL
    SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id) AS schedule_row
  ) END END
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = v_dag_id
  INTO v_mark_max_id_linked_by_airflow, v_last_gain_at;
  UPDATE asset_link_mark SET shared_up_to = v_mark_max_id_linked_by_airflow
  WHERE dag_id = v_dag_id AND shared_up_to < v_mark_max_id_linked_by_airflow;

  -- The mark is about to pass events whose asset has left the schedule.
  INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'lost', NULL
  FROM (
    SELECT e.dag_id, e.id, e.timestamp
    FROM (
      SELECT wanted.*, e.id, e.timestamp
      FROM (
        SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
          (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
        FROM (
          SELECT dag_id, NOT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
            '"' || replace('asset', '.', '":{"') || '":') > 0) AS has_no_asset,
            NOT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) AS has_no_name, NOT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) AS has_no_uri
          FROM dag
          WHERE dag_id = v_dag_id AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
          LIMIT 9223372036854775807 -- So that the condition is read once for a Dag, and not for each of its assets.
        ) AS dags
        JOIN asset_link_mark AS mark ON mark.dag_id = dags.dag_id
        CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(mark.asset_ids AS jsonb)) AS item) AS listed
        WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
          AND NOT EXISTS (
            SELECT 1 FROM asset
            WHERE asset.id = listed.value AND (
              (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
              OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
            )
          )
      ) AS wanted
      CROSS JOIN LATERAL (
        SELECT id, timestamp
        FROM asset_event
        WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
        ORDER BY timestamp
        OFFSET 0
      ) AS e
    ) AS e
    WHERE NOT ((
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      WHERE by_alias.dag_id = e.dag_id AND TRUE
        AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = e.dag_id) IS NOT FALSE)
      LIMIT 1
    ) IS NOT NULL)
      AND COALESCE((SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
        SELECT CASE
          WHEN ((
            SELECT 1
            FROM asset_link_pause AS pause
            WHERE pause.dag_id = v_dag_id AND CASE
              WHEN (
                SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(pause.asset_ids AS jsonb)) AS item) AS listed
                WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                LIMIT 1
              ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
              WHEN e.id > pause.after_id AND e.id <= pause.last_id
              THEN ((
                SELECT 1
                FROM dag_schedule_asset_alias_reference AS by_alias
                WHERE by_alias.dag_id = v_dag_id AND by_alias.created_at < e.timestamp
                  AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                  AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                    '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                LIMIT 1
              ) IS NOT NULL)
            END
            LIMIT 1
          ) IS NOT NULL) THEN 'owed'
          WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
          ELSE 'waiting'
        END
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = v_dag_id AND e.timestamp > mark.since
      )) = 'waiting' AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
  ) AS chosen
  ON CONFLICT DO NOTHING;

  -- If the mark's run has been cleaned, so may later ones have been. Old events up to the first run that is left may be theirs.
  SELECT MIN(LEAST(run.run_after, statement_timestamp() - make_interval(secs => p_lookback_seconds)))
  FROM asset_link_mark AS mark
  JOIN dag_run AS run ON run.dag_id = v_dag_id AND run.run_after > mark.run_after
  WHERE mark.dag_id = v_dag_id AND mark.dag_run_id > 0 AND NOT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE
    AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id LIMIT 1) = 1
  INTO v_doubt_until;
  IF v_doubt_until > timestamptz '-infinity' OR v_last_gain_at IS NOT NULL THEN
    -- Locks the mark, and reads it with today's schedule.
    SELECT since, event_at, event_id, alias_event_id, shared_up_to
    FROM asset_link_mark WHERE dag_id = v_dag_id FOR UPDATE
    INTO v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow;

    SELECT COALESCE(json_agg(asset_id)::text, '[]'), ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
      '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
    FROM (
      SELECT DISTINCT asset_id
      FROM (
        SELECT dag_id, asset_id, 'direct' AS route, created_at
        FROM dag_schedule_asset_reference AS scheduled
        WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, 'reference', scheduled.created_at
        FROM dag_schedule_asset_name_reference AS scheduled
        JOIN asset ON asset.name = scheduled.name
        WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, 'reference', scheduled.created_at
        FROM dag_schedule_asset_uri_reference AS scheduled
        JOIN asset ON asset.uri = scheduled.uri
        WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
      ) AS subscription
    ) AS assets
    INTO v_mark_assets, v_mark_has_aliases;
    -- The Dag is not owed what came before its schedule gained the asset.
    IF v_last_gain_at IS NOT NULL THEN
      SELECT CASE
        WHEN (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        ) <= mark.linked_at THEN NULL
        WHEN mark.asset_ids = '[]' THEN (
          SELECT MIN(since)
          FROM (
            SELECT (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
              ) AS schedule_row
              WHERE CASE kind
                WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                ELSE TRUE
              END
            ) AS since
            UNION ALL
            SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = v_dag_id) >= (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
              ) AS schedule_row
              WHERE CASE kind
                WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                ELSE TRUE
              END
            )) IS NOT TRUE
              THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = v_dag_id) END
            UNION ALL
            SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) - interval '1 microsecond'
            FROM (
              SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = v_dag_id GROUP BY asset_id
            ) AS queued
            WHERE queued.created_at < (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
              ) AS schedule_row
              WHERE CASE kind
                WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                ELSE TRUE
              END
            )
          ) AS signs
        )
        ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = v_dag_id AND created_at > mark.linked_at)
      END
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = v_dag_id
      INTO v_earliest_gain_at;
      INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'delivered', NULL
      FROM (
        SELECT v_dag_id AS dag_id, e.id, e.timestamp
        FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
          SELECT id FROM (SELECT v_dag_id AS dag_id, own.id, own.timestamp
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT e.id, e.timestamp
              FROM (
                SELECT wanted.*, e.id, e.timestamp
                FROM (
                  SELECT id AS asset_id, CAST(v_mark_event_at AS timestamptz) AS since, v_last_gain_at AS until
                  FROM (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)) AS assets
                ) AS wanted
                CROSS JOIN LATERAL (
                  SELECT id, timestamp
                  FROM asset_event
                  WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
                  ORDER BY timestamp
                  OFFSET 0
                ) AS e
              ) AS e
              WHERE (e.timestamp > v_mark_event_at OR e.id > v_mark_event_id)
              UNION ALL
              SELECT e.id, e.timestamp
              FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
                SELECT DISTINCT emitted.event_id AS id
                FROM dag_schedule_asset_alias_reference AS reference
                CROSS JOIN (
                  SELECT v_mark_alias_event_id + 1 AS first_id, CASE WHEN v_mark_has_aliases THEN 9223372036854775807 ELSE 0 END AS last_id
                ) AS span
                CROSS JOIN LATERAL (
                  -- Only the primary key can serve this comparison and this order.
                  SELECT event_id
                  FROM asset_alias_asset_event
                  WHERE (alias_id, event_id) >= (reference.alias_id, span.first_id)
                    AND alias_id <= reference.alias_id AND event_id <= span.last_id
                  ORDER BY alias_id, event_id
                  OFFSET 0
                ) AS emitted
                WHERE reference.dag_id = v_dag_id
              )) OFFSET 0) AS e
              WHERE e.timestamp > v_mark_since AND NOT (e.asset_id IN (SELECT unnest(ARRAY(
                SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)
              ))))
            ) AS e
            WHERE NOT ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id BETWEEN e.id AND e.id
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL)
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
          ) AS own
          WHERE own.timestamp <= v_last_gain_at) AS listed_events
        )) OFFSET 0) AS e
        WHERE (
          (
            SELECT 1
            FROM (
              SELECT way.asset_id, way.created_at,
                way.created_at <= mark.linked_at OR (way.asset_id IN (SELECT unnest(ARRAY(
                  SELECT listed.value FROM asset_link_mark AS its_mark CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(its_mark.asset_ids AS jsonb)) AS item) AS listed WHERE its_mark.dag_id = v_dag_id
                ))))
                  -- It may have had the asset through an alias.
                  OR EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = v_dag_id AND asset_id = way.asset_id AND created_at < way.created_at)
                  AS is_old
              FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
              FROM dag_schedule_asset_reference AS scheduled
              WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              UNION ALL
              SELECT dag_id, asset.id, 'reference', scheduled.created_at
              FROM dag_schedule_asset_name_reference AS scheduled
              JOIN asset ON asset.name = scheduled.name
              WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              UNION ALL
              SELECT dag_id, asset.id, 'reference', scheduled.created_at
              FROM dag_schedule_asset_uri_reference AS scheduled
              JOIN asset ON asset.uri = scheduled.uri
              WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)) AS way
              CROSS JOIN asset_link_mark AS mark
              WHERE mark.dag_id = v_dag_id
              LIMIT 9223372036854775807 -- Or it is worked out again for each event.
            ) AS way
            WHERE way.asset_id = e.asset_id AND (way.is_old OR way.created_at < e.timestamp OR v_earliest_gain_at < e.timestamp)
            LIMIT 1
          ) IS NULL
          AND NOT ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = v_dag_id AND (
              by_alias.created_at < e.timestamp OR CAST(v_earliest_gain_at AS timestamptz) IS NOT NULL
              OR by_alias.created_at <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = v_dag_id)
            )
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
              AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            LIMIT 1
          ) IS NOT NULL)
        )
      ) AS chosen
      ON CONFLICT DO NOTHING;
    END IF;
    IF v_doubt_until > timestamptz '-infinity' THEN
      INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'unknown', NULL
      FROM (
        SELECT v_dag_id AS dag_id, own.id, own.timestamp
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT wanted.*, e.id, e.timestamp
              FROM (
                SELECT id AS asset_id, CAST(v_mark_event_at AS timestamptz) AS since, v_doubt_until AS until
                FROM (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)) AS assets
              ) AS wanted
              CROSS JOIN LATERAL (
                SELECT id, timestamp
                FROM asset_event
                WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
                ORDER BY timestamp
                OFFSET 0
              ) AS e
            ) AS e
            WHERE (e.timestamp > v_mark_event_at OR e.id > v_mark_event_id)
            UNION ALL
            SELECT e.id, e.timestamp
            FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
              SELECT DISTINCT emitted.event_id AS id
              FROM dag_schedule_asset_alias_reference AS reference
              CROSS JOIN (
                SELECT v_mark_alias_event_id + 1 AS first_id, CASE WHEN v_mark_has_aliases THEN 9223372036854775807 ELSE 0 END AS last_id
              ) AS span
              CROSS JOIN LATERAL (
                -- Only the primary key can serve this comparison and this order.
                SELECT event_id
                FROM asset_alias_asset_event
                WHERE (alias_id, event_id) >= (reference.alias_id, span.first_id)
                  AND alias_id <= reference.alias_id AND event_id <= span.last_id
                ORDER BY alias_id, event_id
                OFFSET 0
              ) AS emitted
              WHERE reference.dag_id = v_dag_id
            )) OFFSET 0) AS e
            WHERE e.timestamp > v_mark_since AND NOT (e.asset_id IN (SELECT unnest(ARRAY(
              SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)
            ))))
          ) AS e
          WHERE NOT ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id BETWEEN e.id AND e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL)
            AND (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
        ) AS own
        WHERE own.timestamp <= v_doubt_until
      ) AS chosen
      ON CONFLICT DO NOTHING;
    END IF;
  END IF;
END
$$;
