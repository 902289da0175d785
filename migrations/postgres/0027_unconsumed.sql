-- Made from sql/postgres/unconsumed.sql by "npm run migrations". Never edit it.

-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Links a run to every visible event of its Dag, by any route, that the Dag has not consumed, looking
-- back p_lookback_seconds before the previous run. Opt-in, Airflow 3.0 to 3.3. The caller clears the queue.
CREATE OR REPLACE PROCEDURE asset_link_unconsumed(
  p_dag_run_id bigint,
  p_catchup boolean,
  p_lookback_seconds bigint,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL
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
  v_dag_id text;
  v_run_after timestamptz;
  v_misfit text;
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_recorded_since timestamptz;
  v_spared bigint[];
  v_allowed bigint[]; -- NULL where no team filter applies.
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
  -- Every column that the rule reads is still there in 3.4, so only this stops it giving a wrong answer.
  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id'
  ) <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the unconsumed rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id'
  ) <> FALSE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the unconsumed rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the unconsumed rule needs a READ COMMITTED transaction';
  END IF;

  -- The Dag before the run, as the scheduler does. NO KEY lets producers go on queueing for it.
  PERFORM FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) FOR NO KEY UPDATE;
  -- Locks the run, and checks that it exists and fits the rule.
  SELECT dag_id, run_after INTO v_dag_id, v_run_after FROM dag_run WHERE id = p_dag_run_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id;
  END IF;

  v_misfit := (
    SELECT (
      SELECT COALESCE(
        -- Why the dag_run row `run` cannot take this rule, or NULL.
        CASE
          WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
          WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
        END,
        -- A rule with no lower bound of its own would give such a run the next run's events.
        CASE
          WHEN run.start_date IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
          THEN 'the run started with no events, and would take those of the next run'
        END
      )
      FROM dag_run AS run
      WHERE run.id = p_dag_run_id
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  );
  IF v_misfit IS NOT NULL THEN
    RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
  END IF;
  SELECT 0, count(*) INTO linked, consumed FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id;
  IF consumed > 0 THEN
    RETURN;
  END IF;

  -- Leaves the variables as they are for an account that may not read the record.
  IF has_table_privilege(to_regclass('asset_link_run'), 'SELECT')
    AND has_table_privilege(to_regclass('asset_link_stretch'), 'SELECT')
    AND has_table_privilege(to_regclass('asset_link_dismissal'), 'SELECT')
  THEN
    SELECT (SELECT complete_since FROM asset_link_run WHERE dag_id = v_dag_id ORDER BY made_at LIMIT 1)
    INTO v_recorded_since;
  END IF;
  SELECT bounds.lower_bound, bounds.upper_bound INTO v_lower_bound, v_upper_bound
  FROM (
    -- Events are later than lower_bound, and no later than upper_bound.
    SELECT
      CASE
        WHEN NOT p_catchup AND schedule_made > earliest THEN (
          SELECT CASE WHEN MIN(since) > earliest THEN MIN(since) ELSE earliest END
          FROM (
            -- Times at which the Dag was already scheduled on assets. Its schedule rows alone would not do:
            -- Airflow deletes them while the Dag's file is broken or missing, and makes them anew.
            SELECT known.schedule_made AS since
            UNION ALL
            SELECT v_recorded_since
            UNION ALL
            SELECT MIN(CASE WHEN run_type = 'asset_triggered' THEN run_after END) FROM dag_run WHERE dag_id = v_dag_id
            UNION ALL
            SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) - interval '1 microsecond'
            FROM asset_dag_run_queue AS queued
            WHERE queued.target_dag_id = v_dag_id AND queued.created_at < known.schedule_made
          ) AS signs
        )
        ELSE earliest
      END AS lower_bound,
      -- Whatever is visible is taken, so nothing is left behind when the caller clears the queue.
      timestamptz 'infinity' AS upper_bound
    FROM (
      SELECT
        (
          -- MAX skips NULL on every engine, which GREATEST does not.
          SELECT MAX(bound)
          FROM (
            SELECT CASE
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
            END - make_interval(secs => p_lookback_seconds) AS bound
            UNION ALL
            SELECT timestamptz '-infinity'
          ) AS candidates
        ) AS earliest,
        (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
          ) AS reference
        ) AS schedule_made
      LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
    ) AS known
  ) AS bounds;
  -- Leaves the variables as they are for an account that may not read the record.
  IF has_table_privilege(to_regclass('asset_link_run'), 'SELECT')
    AND has_table_privilege(to_regclass('asset_link_stretch'), 'SELECT')
    AND has_table_privilege(to_regclass('asset_link_dismissal'), 'SELECT')
  THEN
    SELECT array_agg(id)
    FROM (
      -- Ids of the events that need no run of the Dag, whatever its links say.
      SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
      FROM (SELECT dag_id FROM dag WHERE dag_id = v_dag_id) AS dags
      -- A join that reads its left side first, where that can be asked for.
      JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= v_lower_bound AND noted.first_event_at <= timestamptz 'infinity' AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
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
            CASE WHEN first_at < v_lower_bound THEN v_lower_bound ELSE first_at END AS since,
            CASE WHEN last_at > timestamptz 'infinity' THEN timestamptz 'infinity' ELSE last_at END AS until
          FROM (SELECT dag_id FROM dag WHERE dag_id = v_dag_id) AS dags
          -- A join that reads its left side first, where that can be asked for.
          JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
          WHERE last_at >= v_lower_bound AND first_at <= timestamptz 'infinity' AND times = 1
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
      FROM (SELECT dag_id FROM dag WHERE dag_id = v_dag_id) AS dags
      -- A join that reads its left side first, where that can be asked for.
      JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
      WHERE event_at BETWEEN v_lower_bound AND timestamptz 'infinity' AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
    ) AS spared
    INTO v_spared;
  END IF;

  -- A caller that may not read the teams has none: Airflow's own account must, wherever they are in use.
  IF (
    EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id)
    OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id)
  )
    AND EXISTS (
      SELECT FROM pg_attribute WHERE attrelid = to_regclass('dag_schedule_asset_reference') AND attname = 'allow_producer_teams'
    )
    AND has_table_privilege(to_regclass('dag_bundle_team'), 'SELECT')
  THEN
    IF EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1) THEN
      v_allowed := ARRAY(
        -- Ids of the referenced assets' events that the teams let through. It is a statement of its own,
        -- since the one that links must prepare where the teams' tables are missing.
        SELECT referenced.id
        FROM (
          -- (id, timestamp) of the events of `assets` between the bounds.
          SELECT e.id, e.timestamp
          FROM (
            -- The assets in the Dag's schedule, and those that it refers to by name or URI.
            SELECT DISTINCT asset_id
            FROM (
              -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
              SELECT dag_id, asset_id, 'direct' AS route, created_at
              FROM dag_schedule_asset_reference
              WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, asset.id, 'reference', by_name.created_at
              FROM dag_schedule_asset_name_reference AS by_name
              JOIN asset ON asset.name = by_name.name
              WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, asset.id, 'reference', by_uri.created_at
              FROM dag_schedule_asset_uri_reference AS by_uri
              JOIN asset ON asset.uri = by_uri.uri
              WHERE dag_id = v_dag_id
            ) AS subscription WHERE route = 'reference'
          ) AS wanted
          CROSS JOIN LATERAL (
            SELECT id, timestamp
            FROM asset_event
            WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_upper_bound
            OFFSET 0 -- One index range for each asset, whatever the statistics say.
          ) AS e
        ) AS referenced
        WHERE (
          SELECT CASE
            WHEN ours.team_name = theirs.team_name THEN TRUE
            WHEN ours.team_name IS NULL THEN outlet.allow_global_consumers IS NOT FALSE
            WHEN CAST(outlet.allow_consumer_teams AS text) <> 'null'
              AND NOT (CAST(outlet.allow_consumer_teams AS jsonb) @> to_jsonb(ours.team_name)) THEN FALSE
            WHEN theirs.team_name IS NULL THEN welcome.allow_global_producers IS NOT FALSE
            ELSE (CAST(welcome.allow_producer_teams AS jsonb) @> to_jsonb(theirs.team_name)) IS TRUE
          END
          FROM asset_event AS sent
          JOIN dag AS sender ON sender.dag_id = sent.source_dag_id
          CROSS JOIN dag AS receiver
          LEFT JOIN dag_bundle_team AS theirs ON theirs.dag_bundle_name = sender.bundle_name
          LEFT JOIN dag_bundle_team AS ours ON ours.dag_bundle_name = receiver.bundle_name
          LEFT JOIN task_outlet_asset_reference AS outlet
            ON outlet.asset_id = sent.asset_id AND outlet.dag_id = sent.source_dag_id AND outlet.task_id = sent.source_task_id
          LEFT JOIN dag_schedule_asset_reference AS welcome
            ON welcome.asset_id = sent.asset_id AND welcome.dag_id = receiver.dag_id
          WHERE sent.id = referenced.id AND receiver.dag_id = v_dag_id
        )
      );
    END IF;
  END IF;

  -- Writes the rule's events and sets the results. Airflow tends to read links back in the order written.
  BEGIN
    INSERT INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT p_dag_run_id, selected.id
    FROM (
      -- `is_allowed` is a condition on `offered.id`.
      SELECT offered.id, offered.timestamp
      FROM (
        -- Those of `visible` that no run of the Dag has, less those that the query `spared` takes from the record.
        WITH visible AS (
          -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
          -- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
          -- (id, timestamp) of the events of `assets` between the bounds.
          SELECT e.id, e.timestamp
          FROM (
            -- The assets in the Dag's schedule, and those that it refers to by name or URI.
            SELECT DISTINCT asset_id
            FROM (
              -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
              SELECT dag_id, asset_id, 'direct' AS route, created_at
              FROM dag_schedule_asset_reference
              WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, asset.id, 'reference', by_name.created_at
              FROM dag_schedule_asset_name_reference AS by_name
              JOIN asset ON asset.name = by_name.name
              WHERE dag_id = v_dag_id
              UNION ALL
              SELECT dag_id, asset.id, 'reference', by_uri.created_at
              FROM dag_schedule_asset_uri_reference AS by_uri
              JOIN asset ON asset.uri = by_uri.uri
              WHERE dag_id = v_dag_id
            ) AS subscription
          ) AS wanted
          CROSS JOIN LATERAL (
            SELECT id, timestamp
            FROM asset_event
            WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_upper_bound
            OFFSET 0 -- One index range for each asset, whatever the statistics say.
          ) AS e
          UNION ALL
          SELECT e.id, e.timestamp
          FROM (
            SELECT id, asset_id, timestamp
            FROM asset_event
            WHERE id = ANY (ARRAY(
              -- Ids of the events that came through one of the Dag's aliases, from `span`'s first_id to its last_id.
              SELECT DISTINCT emitted.event_id AS id
              FROM dag_schedule_asset_alias_reference AS reference
              CROSS JOIN (
                -- The ids between which to read the Dag's aliases, which have no index on time. The ids that any
                -- events have between the bounds say where to look, unless reading the aliases whole is cheaper.
                WITH glance AS (
                  SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) = 50000 AS cut_short
                  FROM (
                    -- Ids of any asset's events between the bounds. Nothing is read unless `if`.
                    -- (id, timestamp) of the events of `assets` between the bounds.
                    SELECT e.id, e.timestamp
                    FROM (
                      -- Every asset id that has events, and some that have none. They come from the
                      -- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
                      -- Finding the next id in the index costs more than trying one, so each find stands for eight.
                      WITH RECURSIVE found (asset_id) AS (
                        SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
                        WHERE ((
                          SELECT 1
                          FROM dag_schedule_asset_alias_reference AS reference
                          CROSS JOIN LATERAL (SELECT FROM asset_alias_asset_event WHERE alias_id = reference.alias_id OFFSET 0) AS emitted
                          WHERE reference.dag_id = v_dag_id
                          LIMIT 1 OFFSET 200
                        ) IS NOT NULL)
                        UNION ALL
                        SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
                        FROM found
                        WHERE found.asset_id IS NOT NULL
                      )
                      SELECT found.asset_id + step.column1 AS asset_id
                      FROM found
                      CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
                      WHERE found.asset_id IS NOT NULL
                    ) AS wanted
                    CROSS JOIN LATERAL (
                      SELECT id, timestamp
                      FROM asset_event
                      WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_upper_bound
                      OFFSET 0 -- One index range for each asset, whatever the statistics say.
                    ) AS e
                    LIMIT 50000
                  ) AS bounded
                ),
                whole_window AS (
                  SELECT MIN(id) AS first_id, MAX(id) AS last_id
                  FROM (
                    -- Ids of any asset's events between the bounds. Nothing is read unless `if`.
                    -- (id, timestamp) of the events of `assets` between the bounds.
                    SELECT e.id, e.timestamp
                    FROM (
                      -- Every asset id that has events, and some that have none. They come from the
                      -- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
                      -- Finding the next id in the index costs more than trying one, so each find stands for eight.
                      WITH RECURSIVE found (asset_id) AS (
                        SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
                        WHERE (SELECT CASE WHEN cut_short THEN ((
                          SELECT 1
                          FROM dag_schedule_asset_alias_reference AS reference
                          CROSS JOIN LATERAL (SELECT FROM asset_alias_asset_event WHERE alias_id = reference.alias_id OFFSET 0) AS emitted
                          WHERE reference.dag_id = v_dag_id
                          LIMIT 1 OFFSET 20000
                        ) IS NOT NULL) END FROM glance)
                        UNION ALL
                        SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
                        FROM found
                        WHERE found.asset_id IS NOT NULL
                      )
                      SELECT found.asset_id + step.column1 AS asset_id
                      FROM found
                      CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
                      WHERE found.asset_id IS NOT NULL
                    ) AS wanted
                    CROSS JOIN LATERAL (
                      SELECT id, timestamp
                      FROM asset_event
                      WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_upper_bound
                      OFFSET 0 -- One index range for each asset, whatever the statistics say.
                    ) AS e
                    LIMIT 9223372036854775807
                  ) AS bounded
                )
                SELECT
                  COALESCE(CASE WHEN cut_short THEN whole_window.first_id ELSE glance.first_id END, 0) AS first_id,
                  CASE
                    WHEN cut_short THEN COALESCE(whole_window.last_id, 9223372036854775807)
                    WHEN glance.last_id IS NOT NULL THEN glance.last_id
                    WHEN NOT ((
                      SELECT 1
                      FROM dag_schedule_asset_alias_reference AS reference
                      CROSS JOIN LATERAL (SELECT FROM asset_alias_asset_event WHERE alias_id = reference.alias_id OFFSET 0) AS emitted
                      WHERE reference.dag_id = v_dag_id
                      LIMIT 1 OFFSET 200
                    ) IS NOT NULL) THEN 9223372036854775807
                  END AS last_id
                FROM glance CROSS JOIN whole_window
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
            ))
            OFFSET 0
          ) AS e
          WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
            AND e.asset_id NOT IN (
              -- The assets in the Dag's schedule, and those that it refers to by name or URI.
              SELECT DISTINCT asset_id
              FROM (
                -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
                SELECT dag_id, asset_id, 'direct' AS route, created_at
                FROM dag_schedule_asset_reference
                WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, asset.id, 'reference', by_name.created_at
                FROM dag_schedule_asset_name_reference AS by_name
                JOIN asset ON asset.name = by_name.name
                WHERE dag_id = v_dag_id
                UNION ALL
                SELECT dag_id, asset.id, 'reference', by_uri.created_at
                FROM dag_schedule_asset_uri_reference AS by_uri
                JOIN asset ON asset.uri = by_uri.uri
                WHERE dag_id = v_dag_id
              ) AS subscription
            )
        )
        SELECT visible.id, visible.timestamp
        FROM visible
        WHERE NOT CASE
          WHEN (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id LIMIT 1 OFFSET (
            (SELECT COUNT(*) FROM (SELECT id FROM visible) AS asked) + 17 * (
              SELECT COUNT(*)
              FROM (
                SELECT 1 AS one
                FROM (SELECT id FROM visible) AS asked
                CROSS JOIN LATERAL (
                  -- In order, for the reason given in `consumed`.
                  SELECT FROM dagrun_asset_event WHERE event_id BETWEEN asked.id AND asked.id ORDER BY event_id OFFSET 0
                ) AS link
                WHERE asked.id % 17 = 0
                LIMIT CASE WHEN (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id LIMIT 1 OFFSET 1000) IS NULL THEN 120 END
              ) AS sampled
            )
          ) / 2) IS NULL AND visible.id >= (SELECT MIN(asked.id) FROM (SELECT id FROM visible) AS asked)
          THEN (visible.id IN (SELECT unnest(ARRAY(
            -- Ids of the events, from `first_id` on, that the Dag's runs have.
            SELECT link.event_id
            FROM dag_run AS consumer
            CROSS JOIN LATERAL (
              -- Only the primary key can serve this comparison and this order.
              SELECT event_id
              FROM dagrun_asset_event
              WHERE (dag_run_id, event_id) >= (consumer.id, (SELECT MIN(asked.id) FROM (SELECT id FROM visible) AS asked)) AND dag_run_id <= consumer.id
              ORDER BY dag_run_id, event_id
              OFFSET 0
            ) AS link
            WHERE consumer.dag_id = v_dag_id
          ))))
          ELSE ((
            SELECT 1
            FROM dagrun_asset_event AS link
            -- With =, the ORDER BY would be redundant. Only the index on event_id gives that order, and a plan
            -- made while the table was tiny would otherwise scan its primary key for each event.
            WHERE link.event_id BETWEEN visible.id AND visible.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL)
        END
          AND NOT (visible.id IN (SELECT unnest(ARRAY(
            SELECT unnest(v_spared)
          ))))
      ) AS offered
      WHERE (
        v_allowed IS NULL OR offered.id IN (SELECT unnest(v_allowed))
        OR (SELECT asset_id FROM asset_event WHERE id = offered.id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id)
        OR EXISTS (
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = by_alias.alias_id
          WHERE by_alias.dag_id = v_dag_id AND emitted.event_id = offered.id
        )
      )
    ) AS selected
    ORDER BY selected.timestamp, selected.id;
    GET DIAGNOSTICS linked = ROW_COUNT;
    consumed := linked;
  EXCEPTION WHEN unique_violation THEN
    -- Above READ COMMITTED, our snapshot can miss the links of the caller that held the run before us.
    RAISE serialization_failure USING MESSAGE = 'another transaction has linked this run; retry';
  END;
END
$$;
