-- Made from sql/postgres/capped.sql by "npm run migrations". Never edit it.

-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Links a run to the oldest p_max_events of the events that the window rule, or with p_unconsumed that rule,
-- has for it. If any are left it moves run_after back and keeps the Dag queued. Airflow 3.0 to 3.3.
-- The caller clears the queue, unless the result says that there are more.
CREATE OR REPLACE PROCEDURE asset_link_capped(
  p_dag_run_id bigint,
  p_max_events bigint,
  p_backlog boolean,
  p_unconsumed boolean,
  p_lookback_seconds bigint,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL,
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
DECLARE
  v_dag_id text;
  v_run_after timestamptz;
  v_misfit text;
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_passed timestamptz;
  v_has_run boolean;
  v_is_behind boolean;
  v_farthest timestamptz;
  v_horizon timestamptz;
  v_queued_at timestamptz;
  v_recorded_since timestamptz;
  v_spared bigint[];
  v_allowed bigint[]; -- NULL where no team filter applies.
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_max_events IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be an integer';
  END IF;
  IF p_max_events NOT BETWEEN 1 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be from 1 to 2147483647';
  END IF;
  IF p_backlog IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: backlog must be true or false';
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
  -- Every column that the rule reads is still there in 3.4, so only this stops it giving a wrong answer.
  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id'
  ) <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the capped rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id'
  ) <> FALSE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the capped rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the capped rule needs a READ COMMITTED transaction';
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
        COALESCE(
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
        ),
        CASE WHEN CASE
          WHEN ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = run.dag_id)
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) THEN 'partitioned'
          WHEN ((
            SELECT (SELECT timetable_asset_gated FROM dag AS later WHERE later.dag_id = run.dag_id)
            FROM (SELECT FALSE AS timetable_asset_gated) AS earlier_release
          ) IS TRUE) THEN 'asset_gated'
          WHEN (SELECT jsonb_path_exists(CAST(asset_expression AS jsonb), '$.**.all[1]') FROM dag AS asked WHERE asked.dag_id = run.dag_id) THEN 'and_condition'
        END IS NOT NULL THEN 'the Dag cannot be capped; asset_link_cap says why' END
      )
      FROM dag_run AS run
      WHERE run.id = p_dag_run_id
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  );
  IF v_misfit IS NOT NULL THEN
    RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
  END IF;
  more := EXISTS (
    SELECT 1
    FROM asset_dag_run_queue
    WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) AND created_at > (SELECT run_after FROM dag_run WHERE id = p_dag_run_id)
  );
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
  -- The rule's own lower bound, where the previous run ended, and how far this one may go. It may pass the queue's
  -- time, which stays at a burst's first event, unless a late queue row has put it behind another run.
  SELECT
    lower_bound,
    CASE WHEN previous_run > lower_bound THEN previous_run ELSE lower_bound END AS passed,
    previous_run IS NOT NULL AS has_run,
    is_behind,
    CASE WHEN is_behind AND NOT p_unconsumed THEN v_run_after ELSE timestamptz 'infinity' END AS farthest
  FROM (
    SELECT
      CASE WHEN p_unconsumed
        THEN (SELECT lower_bound FROM (SELECT
          CASE
            WHEN NOT p_backlog AND schedule_made > earliest THEN (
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
        ) AS known) AS bounds)
        ELSE (SELECT lower_bound FROM (SELECT
          -- The first-run floor is Airflow 3.3.1's. It counts direct references only, and a previous run
          -- replaces it even when that run is the older of the two.
          COALESCE(
            -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
            -- (dag_id, run_after).
            -- COALESCE hides a column from the index that each branch must not use.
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
            CASE WHEN NOT p_backlog THEN
              (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id)
            END,
            timestamptz '-infinity'
          ) AS lower_bound,
          -- Airflow sets run_after to the end of the window.
          v_run_after AS upper_bound) AS bounds)
      END AS lower_bound,
      -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
      -- (dag_id, run_after).
      -- COALESCE hides a column from the index that each branch must not use.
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
      END AS previous_run,
      -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
      -- (dag_id, run_after).
      -- COALESCE hides a column from the index that each branch must not use.
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id LIMIT 1 OFFSET 1000) IS NULL
        -- A Dag with few runs: read them all.
        THEN (
          SELECT MAX(COALESCE(run_after))
          FROM dag_run
          WHERE dag_id = v_dag_id AND run_type = 'asset_triggered' AND COALESCE(run_after) < timestamptz 'infinity'
        )
        -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
        ELSE (
          SELECT run_after
          FROM dag_run
          WHERE COALESCE(dag_id) = v_dag_id AND run_type = 'asset_triggered' AND run_after < timestamptz 'infinity'
          ORDER BY run_after DESC
          LIMIT 1
        )
      END > v_run_after AS is_behind
    LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
  ) AS ruled
  INTO v_lower_bound, v_passed, v_has_run, v_is_behind, v_farthest;
  IF p_unconsumed THEN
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
  END IF;

  SELECT MIN(instant)
  FROM (
    SELECT (SELECT timestamp
    FROM asset_event AS e
    WHERE e.asset_id = source.asset_id AND e.timestamp > v_passed
      AND (source.is_whole = 1 OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = v_dag_id
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        LIMIT 1
      ) IS NOT NULL))
      AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        -- With =, the ORDER BY would be redundant. Only the index on event_id gives that order, and a plan
        -- made while the table was tiny would otherwise scan its primary key for each event.
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) AND NOT (e.id IN (SELECT unnest(ARRAY(
        SELECT unnest(v_spared)
      ))))
    ORDER BY e.timestamp
    LIMIT 1 OFFSET p_max_events) AS instant
    FROM (SELECT asset_id, MAX(is_whole) AS is_whole
    FROM (
      SELECT asset_id, 1 AS is_whole FROM (SELECT  DISTINCT asset_id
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
      WHERE p_unconsumed OR route = 'direct') AS whole
      UNION ALL
      SELECT resolved.asset_id, 0
      FROM dag_schedule_asset_alias_reference AS by_alias
      JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
      WHERE by_alias.dag_id = v_dag_id
    ) AS ways
    GROUP BY asset_id) AS source
    UNION ALL
    SELECT v_farthest
  ) AS limits
  INTO v_horizon;

  -- The bounds of the events to link, the run's run_after, and if any are left the time for the queue.
  SELECT
    CASE WHEN oldest IS NULL OR (
      EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id)
      OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id)
    ) THEN v_lower_bound ELSE oldest - interval '1 microsecond' END AS lower_bound,
    CASE
      WHEN is_cut THEN cut
      WHEN p_unconsumed THEN CASE WHEN latest > v_passed THEN latest ELSE v_passed END
      ELSE window_end
    END AS upper_bound,
    CASE WHEN is_cut THEN cut WHEN p_unconsumed THEN v_run_after ELSE window_end END AS run_after,
    CASE
      WHEN is_cut IS NOT TRUE THEN NULL
      -- The next run starts from the last one before the queue's time, which must not lie beyond the rest.
      WHEN v_is_behind THEN cut + interval '1 microsecond'
      WHEN newest > latest THEN newest
      ELSE latest
    END AS queued_at
  FROM (
    SELECT
      oldest, latest, cut, newest,
      is_over AND (latest > cut OR newest > cut) AS is_cut,
      -- Events that came while the Dag stayed queued made no queue row of their own, so the last run takes them too.
      CASE WHEN (is_over OR is_draining) AND latest > v_run_after THEN latest ELSE v_run_after END AS window_end
    FROM (
      SELECT
        COUNT(*) > p_max_events AS is_over,
        MIN(timestamp) AS oldest,
        MAX(timestamp) AS latest,
        -- A window cannot part equal timestamps. Those at the cap wait, unless they are all there is.
        COALESCE(MAX(CASE WHEN timestamp < last_read THEN timestamp END), MAX(timestamp)) AS cut,
        -- The time of the newest event that may be the Dag's.
        (
          SELECT CASE WHEN MAX(instant) > v_farthest THEN v_farthest ELSE MAX(instant) END
          FROM (
            SELECT (
              SELECT timestamp FROM asset_event WHERE asset_id = source.asset_id
              ORDER BY asset_id DESC, timestamp DESC -- Without the first, MySQL sorts them all.
              LIMIT 1
            ) AS instant
            FROM (SELECT asset_id, MAX(is_whole) AS is_whole
            FROM (
              SELECT asset_id, 1 AS is_whole FROM (SELECT  DISTINCT asset_id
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
              WHERE p_unconsumed OR route = 'direct') AS whole
              UNION ALL
              SELECT resolved.asset_id, 0
              FROM dag_schedule_asset_alias_reference AS by_alias
              JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
              WHERE by_alias.dag_id = v_dag_id
            ) AS ways
            GROUP BY asset_id) AS source
          ) AS newest_of_each
        ) AS newest,
        v_has_run AND ((
          SELECT 1
          FROM (SELECT asset_id, MAX(is_whole) AS is_whole
          FROM (
            SELECT asset_id, 1 AS is_whole FROM (SELECT  DISTINCT asset_id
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
            WHERE p_unconsumed OR route = 'direct') AS whole
            UNION ALL
            SELECT resolved.asset_id, 0
            FROM dag_schedule_asset_alias_reference AS by_alias
            JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
            WHERE by_alias.dag_id = v_dag_id
          ) AS ways
          GROUP BY asset_id) AS source
          WHERE (SELECT 1 FROM asset_event WHERE asset_id = source.asset_id AND timestamp = v_run_after LIMIT 1) = 1
          LIMIT 1
        ) IS NOT NULL) AS is_draining
      FROM (
        SELECT timestamp, MAX(timestamp) OVER () AS last_read
        FROM (
          SELECT timestamp
          FROM (
            -- Those of `visible` that no run of the Dag has, less those that the query `spared` takes from the record.
            WITH visible AS (
              -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
              -- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
              -- (id, timestamp) of the events of `assets` between the bounds.
              SELECT e.id, e.timestamp
              FROM (
                SELECT  DISTINCT asset_id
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
                WHERE p_unconsumed OR route = 'direct'
              ) AS wanted
              CROSS JOIN LATERAL (
                SELECT id, timestamp
                FROM asset_event
                WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_horizon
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
                          WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_horizon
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
                          WHERE asset_id = wanted.asset_id AND timestamp > v_lower_bound AND timestamp <= v_horizon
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
              WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon
                AND e.asset_id NOT IN (
                  SELECT  DISTINCT asset_id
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
                  WHERE p_unconsumed OR route = 'direct'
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
          ) AS waiting
          -- What a team filter keeps from a reference is never consumed, and must not fill every run.
          WHERE timestamp > v_passed OR (
            FALSE
            OR (SELECT asset_id FROM asset_event WHERE id = waiting.id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id)
            OR EXISTS (
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = by_alias.alias_id
              WHERE by_alias.dag_id = v_dag_id AND emitted.event_id = waiting.id
            )
          )
          ORDER BY timestamp
          LIMIT p_max_events + 1
        ) AS oldest_ones
      ) AS counted
    ) AS found
    LIMIT 1 -- As in `reach`.
  ) AS judged
  INTO v_lower_bound, v_upper_bound, v_run_after, v_queued_at;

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
            SELECT  DISTINCT asset_id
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
            WHERE p_unconsumed OR route = 'direct'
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
              SELECT  DISTINCT asset_id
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
              WHERE p_unconsumed OR route = 'direct'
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

  UPDATE dag_run SET run_after = v_run_after WHERE id = p_dag_run_id AND run_after <> v_run_after;
  UPDATE asset_dag_run_queue SET created_at = v_queued_at
  WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM asset_dag_run_queue WHERE target_dag_id = v_dag_id AND created_at < v_queued_at FOR UPDATE SKIP LOCKED
  ));
  more := EXISTS (
    SELECT 1
    FROM asset_dag_run_queue
    WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) AND created_at > (SELECT run_after FROM dag_run WHERE id = p_dag_run_id)
  );
END
$$;
