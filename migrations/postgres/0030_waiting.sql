-- Made from sql/postgres/waiting.sql by "npm run migrations". Never edit it.

-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Counts up to p_most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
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
  v_dag_id text := p_dag_id;
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_spared bigint[];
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
  -- Every column that the rule reads is still there in 3.4, so only this stops it giving a wrong answer.
  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id'
  ) <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  IF EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id'
  ) <> FALSE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;

  SELECT bounds.lower_bound, bounds.upper_bound INTO v_lower_bound, v_upper_bound
  FROM (
    -- The Dag's last run, or with none, the start of its subscription.
    -- Events are later than lower_bound, and no later than upper_bound.
    SELECT
      CASE
        WHEN NOT FALSE AND schedule_made > earliest THEN (
          SELECT CASE WHEN MIN(since) > earliest THEN MIN(since) ELSE earliest END
          FROM (
            -- Times at which the Dag was already scheduled on assets. Its schedule rows alone would not do:
            -- Airflow deletes them while the Dag's file is broken or missing, and makes them anew.
            SELECT known.schedule_made AS since
            UNION ALL
            SELECT NULL
            UNION ALL
            SELECT MIN(CASE WHEN run_type = 'asset_triggered' THEN run_after END) FROM dag_run WHERE dag_id = p_dag_id
            UNION ALL
            SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) - interval '1 microsecond'
            FROM asset_dag_run_queue AS queued
            WHERE queued.target_dag_id = p_dag_id AND queued.created_at < known.schedule_made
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
            END - make_interval(secs => 0) AS bound
            UNION ALL
            SELECT timestamptz '-infinity'
          ) AS candidates
        ) AS earliest,
        (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id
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
  WITH source AS (
    -- With an empty queue only stranded events can wait. The unconsumed rule strands none, and a Dag that is
    -- switched off expects no run.
    SELECT asset_id, is_whole
    FROM (
      -- The assets that the Dag's events are on, and whether it takes all of an asset's or only its aliases'.
      SELECT asset_id, MAX(is_whole) AS is_whole
      FROM (
        SELECT asset_id, 1 AS is_whole FROM (SELECT  DISTINCT asset_id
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
        WHERE TRUE OR route = 'direct') AS whole
        UNION ALL
        SELECT resolved.asset_id, 0
        FROM dag_schedule_asset_alias_reference AS by_alias
        JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
        WHERE by_alias.dag_id = p_dag_id
      ) AS ways
      GROUP BY asset_id
    ) AS scheduled
    WHERE NOT ((
      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = p_dag_id)
      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
    ) IS TRUE) AND (
      EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id)
      OR (NOT p_unconsumed AND EXISTS (SELECT 1 FROM dag WHERE dag_id = p_dag_id AND NOT is_paused AND NOT is_stale))
    )
  ),
  waiting AS (
    -- The events `e` of each row of `source`. It ends in its WHERE clause.
    SELECT e.timestamp AS instant
    FROM source
    CROSS JOIN LATERAL (
      SELECT id, timestamp
      FROM asset_event
      WHERE asset_id = source.asset_id AND timestamp > v_lower_bound
      OFFSET 0 -- One index range for each asset, whatever the statistics say.
    ) AS e
    WHERE TRUE
      AND (source.is_whole = 1 OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = p_dag_id
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        LIMIT 1
      ) IS NOT NULL))
      AND (
        SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
        FROM (SELECT NULL AS partition_key) AS earlier_release
      ) IS NULL
      AND NOT (p_unconsumed AND ((
        SELECT 1
        FROM dagrun_asset_event AS link
        -- With =, the ORDER BY would be redundant. Only the index on event_id gives that order, and a plan
        -- made while the table was tiny would otherwise scan its primary key for each event.
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL))
      AND NOT (e.id IN (SELECT unnest(ARRAY(
        SELECT unnest(v_spared)
      ))))
    LIMIT p_most_events
  )
  SELECT  COUNT(*) AS events, to_char(MIN(instant) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS oldest FROM waiting
  INTO events, oldest;
END
$$;
