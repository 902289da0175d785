-- Made from sql/routines/operate/requeue.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Puts an event that the Dag has not had back in Airflow's queue, if a run can still get it.
-- unconsumed says whether the schedulers use that rule before 3.4. lookback_seconds has no effect.
CREATE OR REPLACE PROCEDURE asset_link_requeue(
  p_dag_id text,
  p_event_id bigint,
  p_unconsumed boolean,
  p_lookback_seconds bigint,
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
  v_is_deliverable boolean;
  v_needs_exception boolean;
  v_must_outlive_mark boolean;
  v_needs_row boolean;
  v_asset_id bigint;
  v_event_at timestamptz;
  v_last_run_at timestamptz;
  v_row_at timestamptz;
BEGIN
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
  END IF;
  IF p_event_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: event_id must be an integer';
  END IF;
  IF p_unconsumed IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: unconsumed must be true or false';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: requeue needs Airflow 3';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the requeue rule needs a READ COMMITTED transaction';
  END IF;
  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
  PERFORM FROM dag WHERE dag_id = p_dag_id FOR SHARE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such Dag';
  END IF;
  PERFORM FROM asset_event WHERE id = p_event_id ;
  IF NOT FOUND THEN RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no asset event has id ' || p_event_id; END IF;
  SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') INTO v_queue_names_events;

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

  -- Whether a 3.0 scheduler takes alias events depends on the plugin, so that is left to the caller.
  SELECT e.asset_id, e.timestamp, CASE WHEN e.timestamp <= v_last_run_at THEN v_last_run_at - make_interval(secs => (-1)) ELSE e.timestamp END,
    CASE
      WHEN (e.state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE OR ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) THEN FALSE
      WHEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = p_dag_id AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
      ) IS NOT NULL) THEN FALSE
      WHEN way.route IS NULL THEN FALSE
      -- Airflow's rows may show the Dag on the event's asset by then, though its schedule rows are newer.
      WHEN e.timestamp <= way.subscribed_at AND e.state IS NULL AND NOT (
        EXISTS (
          SELECT 1 FROM asset_dag_run_queue AS queued
          WHERE queued.target_dag_id = p_dag_id AND queued.asset_id = e.asset_id
            AND (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) <= e.timestamp
        )
        OR (
          SELECT 1 FROM asset_event AS earlier
          WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id BETWEEN earlier.id AND earlier.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL)
          LIMIT 1
        ) IS NOT NULL
      ) THEN FALSE
      ELSE CASE
        WHEN NOT way.is_partitioned AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NOT NULL THEN 'partition_key'
        ELSE CASE
          WHEN way.is_partitioned THEN 'partitioned'
          WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
          WHEN v_queue_names_events OR p_unconsumed THEN NULL
          ELSE COALESCE(
            CASE
              WHEN way.route = 'reference' THEN 'reference_ignored'
              WHEN way.route = 'alias' AND FALSE THEN 'alias_ignored'
            END,
            CASE WHEN e.timestamp <= v_last_run_at THEN 'window_passed' END
          )
        END
      END IS NULL
    END,
    p_unconsumed AND NOT v_queue_names_events AND (
      NOT COALESCE(e.state IN ('waiting', 'owed'), e.timestamp > v_last_run_at, TRUE)
      -- A first run starts where the Dag subscribed.
      OR (e.state IS NULL AND e.timestamp <= way.subscribed_at)
      -- Only an exception carries such an event through the upgrade to 3.4.
      OR (e.state = 'waiting' AND e.timestamp <= v_last_run_at) IS TRUE
    ),
    p_unconsumed AND NOT v_queue_names_events
      AND CASE WHEN v_last_run_at IS NULL THEN
        (SELECT CASE WHEN linked_at > e.timestamp THEN linked_at ELSE e.timestamp END FROM asset_link_mark AS mark WHERE mark.dag_id = p_dag_id)
          <= (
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
        AND NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)
      END IS TRUE
  FROM (
    SELECT asked.id, asked.asset_id, asked.timestamp,
      COALESCE((SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = p_dag_id AND noted.event_at = asked.timestamp AND noted.event_id = asked.id), (
        SELECT CASE
          WHEN ((
            SELECT 1
            FROM asset_link_pause AS pause
            WHERE pause.dag_id = p_dag_id AND CASE
              WHEN (
                SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(pause.asset_ids AS jsonb)) AS item) AS listed
                WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = asked.id)
                LIMIT 1
              ) = 1 THEN asked.timestamp > pause.after_at AND asked.timestamp <= pause.last_at
              WHEN asked.id > pause.after_id AND asked.id <= pause.last_id
              THEN ((
                SELECT 1
                FROM dag_schedule_asset_alias_reference AS by_alias
                WHERE by_alias.dag_id = p_dag_id AND by_alias.created_at < asked.timestamp
                  AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = asked.id) = 1
                  AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                    '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                LIMIT 1
              ) IS NOT NULL)
            END
            LIMIT 1
          ) IS NOT NULL) THEN 'owed'
          WHEN (asked.timestamp, asked.id) <= (mark.event_at, mark.event_id) AND asked.id <= mark.alias_event_id THEN 'delivered'
          ELSE 'waiting'
        END
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = p_dag_id AND asked.timestamp > mark.since
      )) AS state
    FROM asset_event AS asked
    WHERE asked.id = p_event_id
  ) AS e
  CROSS JOIN (
    SELECT
      CASE COALESCE(
        MIN(CASE WHEN reached.timestamp > reached.created_at THEN CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END END),
        MIN(CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END)
      ) WHEN 1 THEN 'direct' WHEN 2 THEN 'alias' WHEN 3 THEN 'reference' END AS route,
      MIN(reached.created_at) AS subscribed_at,
      ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE) AS is_partitioned
    FROM (
      SELECT subscription.dag_id, e.id AS event_id, e.asset_id, e.timestamp, subscription.route, subscription.created_at
      FROM (
        SELECT dag_id, asset_id, 'direct' AS route, created_at
        FROM dag_schedule_asset_reference AS scheduled
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, 'reference', scheduled.created_at
        FROM dag_schedule_asset_name_reference AS scheduled
        JOIN asset ON asset.name = scheduled.name
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, 'reference', scheduled.created_at
        FROM dag_schedule_asset_uri_reference AS scheduled
        JOIN asset ON asset.uri = scheduled.uri
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)
      ) AS subscription
      JOIN asset_event AS e ON e.asset_id = subscription.asset_id
      WHERE e.id = p_event_id
      UNION ALL
      SELECT dag_id, e.id, e.asset_id, e.timestamp, 'alias', reference.created_at
      FROM (SELECT dag_id, alias_id, created_at
      FROM dag_schedule_asset_alias_reference AS scheduled
      WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
        '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)) AS reference
      JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
      JOIN asset_event AS e ON e.id = emitted.event_id
      WHERE e.id = p_event_id
    ) AS reached
  ) AS way
  INTO v_asset_id, v_event_at, v_row_at, v_is_deliverable, v_needs_exception, v_must_outlive_mark;

  -- Before 3.4, the asset's row covers the events up to its time.
  SELECT v_is_deliverable AND (v_needs_exception OR v_must_outlive_mark), v_is_deliverable AND CASE
    WHEN v_queue_names_events THEN NOT (
      SELECT EXISTS (
        SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_event_id = p_event_id
      )
      FROM (SELECT 0 AS asset_event_id) AS before_3_4
    )
    ELSE NOT EXISTS (
      SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_id = v_asset_id AND (
        created_at >= v_event_at
        -- This row is the only sign that a Dag which has never run is older than its schedule rows.
        OR (p_unconsumed AND v_last_run_at IS NULL AND created_at < (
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
        ))
      )
    )
  END
  INTO v_needs_exception, v_needs_row;

  IF v_needs_exception THEN
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'owed', NULL
    FROM (
      SELECT p_dag_id AS dag_id, p_event_id AS id, v_event_at AS timestamp
    ) AS chosen
    ON CONFLICT (dag_id, event_at, event_id) DO UPDATE SET state = 'owed', dag_run_id = NULL;
    -- A Dag that is made again keeps what was asked for since, which it tells by this time.
    UPDATE asset_link_exception SET again_at = statement_timestamp()
    WHERE dag_id = p_dag_id AND event_at = v_event_at AND event_id = p_event_id AND v_must_outlive_mark;
  END IF;
  IF v_needs_row AND NOT v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT v_asset_id, p_dag_id, v_row_at
    ON CONFLICT (asset_id, target_dag_id) DO UPDATE SET created_at = GREATEST(asset_dag_run_queue.created_at, v_row_at);
  END IF;

  -- From 3.4 the event gets a row of its own.
  IF v_needs_row AND v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT v_asset_id, p_dag_id, v_event_at, p_event_id
    ON CONFLICT DO NOTHING;
  END IF;
  SELECT CASE WHEN v_needs_row OR v_needs_exception THEN 1 ELSE 0 END AS queued INTO queued;
END
$$;
