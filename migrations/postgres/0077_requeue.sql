-- Made from sql/routines/operate/requeue.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- The same as asset_link_requeue_events, for one event. lookback_seconds has no effect.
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
  v_event_ids text;
  v_queued_ids text;
  v_queued bigint;
  v_requeue_listed_queue_names_events boolean;
  v_requeue_listed_by_mark boolean;
  v_requeue_listed_is_partitioned boolean;
  v_requeue_listed_last_run_at timestamptz;
  v_requeue_listed_needing_exceptions text;
  v_requeue_listed_outliving_the_mark text;
  v_requeue_listed_needing_rows text;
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
  SELECT CONCAT('[', p_event_id, ']') INTO v_event_ids;
  -- Gives each of the events a queue row, an exception or both, as it needs them to reach the Dag's next runs.
  SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') INTO v_requeue_listed_queue_names_events;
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
  END, p_unconsumed AND NOT v_requeue_listed_queue_names_events,
    ((
      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
    ) IS TRUE)
  INTO v_requeue_listed_last_run_at, v_requeue_listed_by_mark, v_requeue_listed_is_partitioned;

  -- Whether a 3.0 scheduler takes alias events depends on the plugin, so that is left to the caller.
  WITH judged AS (
    SELECT e.id,
      v_requeue_listed_by_mark AND (
        NOT COALESCE(e.state IN ('waiting', 'owed'), e.timestamp > v_requeue_listed_last_run_at, TRUE)
        -- A first run starts where the Dag subscribed.
        OR (e.state IS NULL AND (e.direct_since < e.timestamp OR e.alias_since < e.timestamp OR e.reference_since < e.timestamp) IS NOT TRUE)
        -- Only an exception carries such an event through the upgrade to 3.4.
        OR (e.state = 'waiting' AND e.timestamp <= v_requeue_listed_last_run_at) IS TRUE
      ) AS needs_exception,
      v_requeue_listed_by_mark AND CASE WHEN v_requeue_listed_last_run_at IS NULL THEN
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
      END IS TRUE AS must_outlive_mark,
      CASE
        WHEN v_requeue_listed_queue_names_events THEN NOT (
          SELECT EXISTS (
            SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_event_id = e.id
          )
          FROM (SELECT 0 AS asset_event_id) AS before_3_4
        )
        -- Before 3.4, the asset's row covers the events up to its time.
        ELSE (
          SELECT created_at >= e.timestamp
            -- This row is the only sign that a Dag which has never run is older than its schedule rows.
            OR (p_unconsumed AND v_requeue_listed_last_run_at IS NULL AND created_at < (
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
          FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_id = e.asset_id
        ) IS NOT TRUE
      END AS needs_row
    FROM (
      SELECT e.id, e.asset_id, e.timestamp, COALESCE((SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
        SELECT CASE
          WHEN ((
            SELECT 1
            FROM asset_link_pause AS pause
            WHERE pause.dag_id = p_dag_id AND CASE
              WHEN (
                SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(pause.asset_ids AS jsonb)) AS item) AS listed
                WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                LIMIT 1
              ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
              WHEN e.id > pause.after_id AND e.id <= pause.last_id
              THEN ((
                SELECT 1
                FROM dag_schedule_asset_alias_reference AS by_alias
                WHERE by_alias.dag_id = p_dag_id AND by_alias.created_at < e.timestamp
                  AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                  AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                    '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                LIMIT 1
              ) IS NOT NULL)
            END
            LIMIT 1
          ) IS NOT NULL) THEN 'owed'
          WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
          ELSE 'waiting'
        END
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = p_dag_id AND e.timestamp > mark.since
      )) AS state,
        (
          SELECT MIN(created_at) FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
            '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)) AS way
          WHERE way.asset_id = e.asset_id AND way.route = 'direct'
        ) AS direct_since,
        (
          SELECT MIN(created_at) FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
            '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)) AS way
          WHERE way.asset_id = e.asset_id AND way.route = 'reference'
        ) AS reference_since,
        (
          SELECT MIN(created_at) FROM (SELECT dag_id, alias_id, created_at
          FROM dag_schedule_asset_alias_reference AS scheduled
          WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
            '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)) AS by_alias
          WHERE (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        ) AS alias_since
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT DISTINCT id FROM (
          SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
        ) AS given
      )) OFFSET 0) AS e
      LIMIT 9223372036854775807 -- Or each column is worked out again wherever it is named.
    ) AS e
    WHERE CASE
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
      WHEN COALESCE(e.direct_since, e.alias_since, e.reference_since) IS NULL THEN FALSE
      WHEN (e.direct_since < e.timestamp OR e.alias_since < e.timestamp OR e.reference_since < e.timestamp) IS NOT TRUE AND e.state IS NULL AND NOT (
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
        WHEN NOT v_requeue_listed_is_partitioned AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NOT NULL THEN 'partition_key'
        ELSE CASE
          WHEN v_requeue_listed_is_partitioned THEN 'partitioned'
          WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
          WHEN v_requeue_listed_queue_names_events OR p_unconsumed THEN NULL
          ELSE COALESCE(
            CASE
              WHEN CASE
                WHEN e.direct_since < e.timestamp THEN 'direct'
                WHEN e.alias_since < e.timestamp THEN 'alias'
                WHEN e.reference_since < e.timestamp THEN 'reference'
                WHEN e.direct_since IS NOT NULL THEN 'direct'
                WHEN e.alias_since IS NOT NULL THEN 'alias'
                ELSE 'reference'
              END = 'reference' THEN 'reference_ignored'
              WHEN CASE
                WHEN e.direct_since < e.timestamp THEN 'direct'
                WHEN e.alias_since < e.timestamp THEN 'alias'
                WHEN e.reference_since < e.timestamp THEN 'reference'
                WHEN e.direct_since IS NOT NULL THEN 'direct'
                WHEN e.alias_since IS NOT NULL THEN 'alias'
                ELSE 'reference'
              END = 'alias' AND FALSE THEN 'alias_ignored'
            END,
            CASE WHEN e.timestamp <= v_requeue_listed_last_run_at THEN 'window_passed' END
          )
        END
      END IS NULL
    END
  )
  SELECT COUNT(*), COALESCE(json_agg(id)::text, '[]'),
    (SELECT COALESCE(json_agg(id)::text, '[]') FROM judged WHERE needs_exception OR must_outlive_mark),
    (SELECT COALESCE(json_agg(id)::text, '[]') FROM judged WHERE must_outlive_mark),
    (SELECT COALESCE(json_agg(id)::text, '[]') FROM judged WHERE needs_row)
  FROM judged
  WHERE needs_exception OR must_outlive_mark OR needs_row
  INTO v_queued, v_queued_ids, v_requeue_listed_needing_exceptions, v_requeue_listed_outliving_the_mark, v_requeue_listed_needing_rows;

  IF v_requeue_listed_needing_exceptions <> '[]' THEN
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'owed', NULL
    FROM (
      SELECT p_dag_id AS dag_id, e.id, e.timestamp FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_requeue_listed_needing_exceptions AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )) OFFSET 0) AS e
    ) AS chosen
    ON CONFLICT (dag_id, event_at, event_id) DO UPDATE SET state = 'owed', dag_run_id = NULL;
  END IF;
  -- A Dag that is made again keeps what was asked for since, which it tells by this time.
  IF v_requeue_listed_outliving_the_mark <> '[]' THEN
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state)
    SELECT p_dag_id, e.timestamp, e.id, 'owed'
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_requeue_listed_outliving_the_mark AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    ON CONFLICT (dag_id, event_at, event_id) DO UPDATE SET again_at = statement_timestamp();
  END IF;
  IF NOT v_requeue_listed_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT asset_id, target_dag_id, created_at FROM (
      SELECT e.asset_id, p_dag_id AS target_dag_id, MAX(CASE WHEN e.timestamp <= v_requeue_listed_last_run_at THEN v_requeue_listed_last_run_at - make_interval(secs => (-1)) ELSE e.timestamp END) AS created_at
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_requeue_listed_needing_rows AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )) OFFSET 0) AS e
      GROUP BY e.asset_id
    ) AS excluded
    ON CONFLICT (asset_id, target_dag_id) DO UPDATE SET created_at = GREATEST(asset_dag_run_queue.created_at, excluded.created_at);
  END IF;

  -- From 3.4 each event gets a row of its own.
  IF v_requeue_listed_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, p_dag_id, e.timestamp, e.id
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_requeue_listed_needing_rows AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    ON CONFLICT DO NOTHING;
  END IF;
  SELECT v_queued AS queued INTO queued;
END
$$;
