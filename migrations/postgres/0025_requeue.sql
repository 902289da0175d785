-- Made from sql/postgres/requeue.sql by "npm run migrations". Never edit it.

-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Puts an event that the Dag has not consumed back in Airflow's queue, if a run can still get it.
-- p_unconsumed and p_lookback_seconds say how the schedulers link; from 3.4 they play no part.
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
DECLARE
  v_on_record text;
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
  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id'
  ) <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: requeue needs Airflow 3';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the requeue rule needs a READ COMMITTED transaction';
  END IF;

  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
  PERFORM FROM dag WHERE dag_id = p_dag_id FOR SHARE;
  IF NOT FOUND OR NOT EXISTS (SELECT FROM asset_event WHERE id = p_event_id) THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such Dag, or no such asset event';
  END IF;

  -- Leaves the variables as they are for an account that may not read the record.
  IF has_table_privilege(to_regclass('asset_link_run'), 'SELECT')
    AND has_table_privilege(to_regclass('asset_link_stretch'), 'SELECT')
    AND has_table_privilege(to_regclass('asset_link_dismissal'), 'SELECT')
  THEN
    -- What the record says of the event: that it is spared, or that the Dag has had an earlier one of its asset; or NULL.
    WITH spared AS (
      -- Ids of the events that need no run of the Dag, whatever its links say.
      SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
      FROM (SELECT dag_id FROM dag WHERE dag_id = p_dag_id) AS dags
      -- A join that reads its left side first, where that can be asked for.
      JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND noted.first_event_at <= (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
      -- Joins a row `listed` for each of those ids, which is `listed.value`.
      CROSS JOIN unnest(noted.event_ids) AS listed (value)
      -- Joins the event `e` by its key, and never the other way round.
      CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = listed.value OFFSET 0) AS e
      WHERE e.timestamp <= noted.last_event_at) AS of_gone_runs
      UNION ALL
      SELECT dag_id, id FROM (SELECT folded.dag_id, folded.id, folded.asset_id, folded.timestamp
      FROM (
        -- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
        SELECT wanted.*, e.id, e.timestamp
        FROM (
          SELECT
            dags.dag_id, asset_id, by_alias, first_at, first_id, last_at, last_id,
            CASE WHEN first_at < (SELECT timestamp FROM asset_event WHERE id = p_event_id) THEN (SELECT timestamp FROM asset_event WHERE id = p_event_id) ELSE first_at END AS since,
            CASE WHEN last_at > (SELECT timestamp FROM asset_event WHERE id = p_event_id) THEN (SELECT timestamp FROM asset_event WHERE id = p_event_id) ELSE last_at END AS until
          FROM (SELECT dag_id FROM dag WHERE dag_id = p_dag_id) AS dags
          -- A join that reads its left side first, where that can be asked for.
          JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
          WHERE last_at >= (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND first_at <= (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND times = 1
        ) AS wanted
        CROSS JOIN LATERAL (
          SELECT id, timestamp
          FROM asset_event
          WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
          OFFSET 0
        ) AS e
      ) AS folded
      WHERE (folded.timestamp, folded.id) >= (folded.first_at, folded.first_id)
        AND (folded.timestamp, folded.id) <= (folded.last_at, folded.last_id)
        AND (NOT folded.by_alias OR ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = folded.dag_id
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = folded.id) = 1
          LIMIT 1
        ) IS NOT NULL))) AS of_old_runs) AS delivered
      UNION ALL
      SELECT id FROM (SELECT dags.dag_id, event_id AS id
      FROM (SELECT dag_id FROM dag WHERE dag_id = p_dag_id) AS dags
      -- A join that reads its left side first, where that can be asked for.
      JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
      WHERE event_at BETWEEN (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
    ),
    first_events AS (
      -- For each asset, among others, the time of the first event that Airflow may have no link left of.
      SELECT dag_id, id, asset_id, timestamp FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
      FROM (SELECT dag_id FROM dag WHERE dag_id = p_dag_id) AS dags
      -- A join that reads its left side first, where that can be asked for.
      JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
      -- Joins a row `listed` for each of those ids, which is `listed.value`.
      CROSS JOIN unnest(noted.event_ids) AS listed (value)
      -- Joins the event `e` by its key, and never the other way round.
      CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = listed.value OFFSET 0) AS e
      WHERE e.timestamp <= noted.last_event_at) AS of_gone_runs
      UNION ALL
      SELECT dags.dag_id, first_id, asset_id, first_at
      FROM (SELECT dag_id FROM dag WHERE dag_id = p_dag_id) AS dags
      -- A join that reads its left side first, where that can be asked for.
      JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
    )
    SELECT  CASE
      WHEN EXISTS (SELECT 1 FROM spared WHERE id = p_event_id) THEN 'spared'
      WHEN EXISTS (
        SELECT 1 FROM first_events
        WHERE asset_id = (SELECT asset_id FROM asset_event WHERE id = p_event_id) AND timestamp < (SELECT timestamp FROM asset_event WHERE id = p_event_id)
      ) THEN 'subscribed'
    END
    INTO v_on_record;
  END IF;

  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id'
  ) THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    -- From 3.4: the event's own row, unless it is there.
    SELECT asset_id, p_dag_id AS target_dag_id, timestamp, event_id
    FROM (
      -- One row, if the event exists: the queue row that would bring it, or the refusal. Whether a 3.0
      -- scheduler takes alias events depends on the plugin, so that is left to the caller.
      SELECT
        e.asset_id,
        e.id AS event_id,
        e.timestamp,
        -- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
        -- passes over whatever is being committed. But later than the last run, or the two would overlap.
        CASE WHEN e.timestamp <= way.last_run THEN way.last_run - make_interval(secs => (-1)) ELSE e.timestamp END AS created_at,
        way.last_run IS NULL AS is_first_run,
        way.subscribed_at,
        CASE
          WHEN v_on_record = 'spared' OR ((
            SELECT 1
            FROM dagrun_asset_event AS link
            -- With =, the ORDER BY would be redundant. Only the index on event_id gives that order, and a plan
            -- made while the table was tiny would otherwise scan its primary key for each event.
            WHERE link.event_id BETWEEN e.id AND e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL) THEN 'consumed'
          WHEN way.route IS NULL THEN 'not_subscribed'
          WHEN e.timestamp <= way.subscribed_at AND v_on_record IS NULL AND NOT (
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
                -- With =, the ORDER BY would be redundant. Only the index on event_id gives that order, and a plan
                -- made while the table was tiny would otherwise scan its primary key for each event.
                WHERE link.event_id BETWEEN earlier.id AND earlier.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL)
              LIMIT 1
            ) IS NOT NULL
          ) THEN 'not_subscribed'
          ELSE CASE
            WHEN NOT way.is_partitioned AND (
              SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULL AS partition_key) AS earlier_release
            ) IS NOT NULL THEN 'partition_key'
            ELSE CASE
              WHEN way.is_partitioned THEN 'partitioned'
              WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
              WHEN TRUE THEN NULL
              WHEN FALSE THEN CASE
                WHEN e.timestamp <= way.last_run - make_interval(secs => 0) THEN 'beyond_lookback'
              END
              ELSE COALESCE(
                -- The routes that trigger a run but that Airflow's window takes no event from.
                CASE
                  WHEN way.route = 'reference' THEN 'reference_ignored'
                  WHEN way.route = 'alias' AND FALSE THEN 'alias_ignored'
                END,
                CASE WHEN e.timestamp <= way.last_run THEN 'window_passed' END
              )
            END
          END
        END AS refusal
      FROM asset_event AS e
      CROSS JOIN (
        SELECT
          CASE COALESCE(MIN(CASE WHEN reached.timestamp > reached.created_at THEN CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END END), MIN(CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END)) WHEN 1 THEN 'direct' WHEN 2 THEN 'alias' WHEN 3 THEN 'reference' END AS route,
          MIN(reached.created_at) AS subscribed_at,
          -- A flag that only later releases have.
          ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) AS is_partitioned,
          -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
          -- (dag_id, run_after).
          -- COALESCE hides a column from the index that each branch must not use.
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
          END AS last_run
        FROM (
          -- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
          -- `which_events` one on the event `e`.
          SELECT subscription.dag_id, e.id AS event_id, e.asset_id, e.timestamp, subscription.route, subscription.created_at
          FROM (
            -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
            SELECT dag_id, asset_id, 'direct' AS route, created_at
            FROM dag_schedule_asset_reference
            WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_name.created_at
            FROM dag_schedule_asset_name_reference AS by_name
            JOIN asset ON asset.name = by_name.name
            WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_uri.created_at
            FROM dag_schedule_asset_uri_reference AS by_uri
            JOIN asset ON asset.uri = by_uri.uri
            WHERE dag_id = p_dag_id
          ) AS subscription
          JOIN asset_event AS e ON e.asset_id = subscription.asset_id
          WHERE e.id = p_event_id
          UNION ALL
          SELECT dag_id, e.id, e.asset_id, e.timestamp, 'alias', reference.created_at
          FROM dag_schedule_asset_alias_reference AS reference
          JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
          JOIN asset_event AS e ON e.id = emitted.event_id
          WHERE dag_id = p_dag_id AND e.id = p_event_id
        ) AS reached
      ) AS way
      WHERE e.id = p_event_id
    ) AS verdict
    WHERE refusal IS NULL AND NOT (
      SELECT EXISTS (
        SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_event_id = p_event_id
      )
      FROM (SELECT 0 AS asset_event_id) AS before_3_4
    )
    ON CONFLICT DO NOTHING;
  ELSE
    INSERT INTO asset_dag_run_queue AS existing (asset_id, target_dag_id, created_at)
    -- Before 3.4: the row for the event's asset, unless the one that is there covers the event.
    SELECT asset_id, p_dag_id AS target_dag_id, created_at
    FROM (
      -- One row, if the event exists: the queue row that would bring it, or the refusal. Whether a 3.0
      -- scheduler takes alias events depends on the plugin, so that is left to the caller.
      SELECT
        e.asset_id,
        e.id AS event_id,
        e.timestamp,
        -- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
        -- passes over whatever is being committed. But later than the last run, or the two would overlap.
        CASE WHEN e.timestamp <= way.last_run THEN way.last_run - make_interval(secs => (-1)) ELSE e.timestamp END AS created_at,
        way.last_run IS NULL AS is_first_run,
        way.subscribed_at,
        CASE
          WHEN v_on_record = 'spared' OR ((
            SELECT 1
            FROM dagrun_asset_event AS link
            -- With =, the ORDER BY would be redundant. Only the index on event_id gives that order, and a plan
            -- made while the table was tiny would otherwise scan its primary key for each event.
            WHERE link.event_id BETWEEN e.id AND e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL) THEN 'consumed'
          WHEN way.route IS NULL THEN 'not_subscribed'
          WHEN e.timestamp <= way.subscribed_at AND v_on_record IS NULL AND NOT (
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
                -- With =, the ORDER BY would be redundant. Only the index on event_id gives that order, and a plan
                -- made while the table was tiny would otherwise scan its primary key for each event.
                WHERE link.event_id BETWEEN earlier.id AND earlier.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL)
              LIMIT 1
            ) IS NOT NULL
          ) THEN 'not_subscribed'
          ELSE CASE
            WHEN NOT way.is_partitioned AND (
              SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULL AS partition_key) AS earlier_release
            ) IS NOT NULL THEN 'partition_key'
            ELSE CASE
              WHEN way.is_partitioned THEN 'partitioned'
              WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
              WHEN FALSE THEN NULL
              WHEN p_unconsumed THEN CASE
                WHEN e.timestamp <= way.last_run - make_interval(secs => p_lookback_seconds) THEN 'beyond_lookback'
              END
              ELSE COALESCE(
                -- The routes that trigger a run but that Airflow's window takes no event from.
                CASE
                  WHEN way.route = 'reference' THEN 'reference_ignored'
                  WHEN way.route = 'alias' AND FALSE THEN 'alias_ignored'
                END,
                CASE WHEN e.timestamp <= way.last_run THEN 'window_passed' END
              )
            END
          END
        END AS refusal
      FROM asset_event AS e
      CROSS JOIN (
        SELECT
          CASE COALESCE(MIN(CASE WHEN reached.timestamp > reached.created_at THEN CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END END), MIN(CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END)) WHEN 1 THEN 'direct' WHEN 2 THEN 'alias' WHEN 3 THEN 'reference' END AS route,
          MIN(reached.created_at) AS subscribed_at,
          -- A flag that only later releases have.
          ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) AS is_partitioned,
          -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
          -- (dag_id, run_after).
          -- COALESCE hides a column from the index that each branch must not use.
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
          END AS last_run
        FROM (
          -- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
          -- `which_events` one on the event `e`.
          SELECT subscription.dag_id, e.id AS event_id, e.asset_id, e.timestamp, subscription.route, subscription.created_at
          FROM (
            -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
            SELECT dag_id, asset_id, 'direct' AS route, created_at
            FROM dag_schedule_asset_reference
            WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_name.created_at
            FROM dag_schedule_asset_name_reference AS by_name
            JOIN asset ON asset.name = by_name.name
            WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_uri.created_at
            FROM dag_schedule_asset_uri_reference AS by_uri
            JOIN asset ON asset.uri = by_uri.uri
            WHERE dag_id = p_dag_id
          ) AS subscription
          JOIN asset_event AS e ON e.asset_id = subscription.asset_id
          WHERE e.id = p_event_id
          UNION ALL
          SELECT dag_id, e.id, e.asset_id, e.timestamp, 'alias', reference.created_at
          FROM dag_schedule_asset_alias_reference AS reference
          JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
          JOIN asset_event AS e ON e.id = emitted.event_id
          WHERE dag_id = p_dag_id AND e.id = p_event_id
        ) AS reached
      ) AS way
      WHERE e.id = p_event_id
    ) AS verdict
    WHERE refusal IS NULL AND NOT EXISTS (
      SELECT 1
      FROM asset_dag_run_queue AS queued
      WHERE queued.target_dag_id = p_dag_id AND queued.asset_id = verdict.asset_id AND (
        queued.created_at >= verdict.timestamp
        -- This row is the unconsumed rule's only sign that the Dag is older than its schedule rows.
        OR (p_unconsumed AND verdict.is_first_run AND queued.created_at < verdict.subscribed_at)
      )
    )
    ON CONFLICT (asset_id, target_dag_id) DO UPDATE SET created_at = GREATEST(existing.created_at, excluded.created_at);
  END IF;
  GET DIAGNOSTICS queued = ROW_COUNT;
END
$$;
