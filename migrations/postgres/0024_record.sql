-- Made from sql/postgres/record.sql by "npm run migrations". Never edit it.

-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

CREATE TABLE IF NOT EXISTS asset_link_run (
  dag_id VARCHAR(250) NOT NULL,
  made_at TIMESTAMPTZ NOT NULL,
  run_id VARCHAR(250) NOT NULL,
  dag_run_id BIGINT NOT NULL,
  -- From this time on, no run of the Dag was seen to be missing from the record.
  complete_since TIMESTAMPTZ NOT NULL,
  event_count INTEGER NOT NULL,
  first_event_at TIMESTAMPTZ NULL,
  last_event_at TIMESTAMPTZ NULL,
  event_ids BIGINT[],
  PRIMARY KEY (dag_id, made_at, run_id)
);

CREATE TABLE IF NOT EXISTS asset_link_stretch (
  dag_id VARCHAR(250) NOT NULL,
  asset_id BIGINT NOT NULL,
  times INTEGER NOT NULL,
  by_alias BOOLEAN NOT NULL,
  first_at TIMESTAMPTZ NOT NULL,
  first_id BIGINT NOT NULL,
  last_at TIMESTAMPTZ NOT NULL,
  last_id BIGINT NOT NULL,
  generation BIGINT NOT NULL,
  PRIMARY KEY (dag_id, last_at, last_id, asset_id, times, by_alias, generation)
);

CREATE TABLE IF NOT EXISTS asset_link_dismissal (
  dag_id VARCHAR(250) NOT NULL,
  event_at TIMESTAMPTZ NOT NULL,
  event_id BIGINT NOT NULL,
  dismissed_at TIMESTAMPTZ NOT NULL,
  note TEXT,
  PRIMARY KEY (dag_id, event_at, event_id)
);

-- Notes a run's events in the record of deliveries, and prunes its Dag's part of the record. Call it in the
-- transaction that links the run. For an account that may not keep the record, it does nothing.
CREATE OR REPLACE PROCEDURE asset_link_record(
  p_dag_run_id bigint,
  p_lookback_seconds bigint,
  INOUT recorded boolean DEFAULT NULL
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
  v_made_at timestamptz;
  v_until timestamptz;
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;

  recorded := has_table_privilege(to_regclass('asset_link_run'), 'DELETE') IS TRUE;
  IF NOT recorded THEN
    RETURN;
  END IF;

  -- Locks the run, and checks that it exists and fits the rule.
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
  v_made_at := (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = p_dag_run_id);

  -- The run may have been linked since.
  DELETE  FROM asset_link_run
  WHERE dag_id = v_dag_id AND made_at = v_made_at AND dag_run_id = p_dag_run_id AND event_count = 0;
  INSERT  INTO asset_link_run
    (dag_id, made_at, run_id, dag_run_id, complete_since, event_count, first_event_at, last_event_at, event_ids)
  SELECT
    run.dag_id, v_made_at, run.run_id, run.id,
    CASE
      WHEN newest.dag_run_id IS NULL OR CASE
        WHEN p_dag_run_id - newest.dag_run_id > 1000 AND (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id LIMIT 1 OFFSET 1000) IS NULL
        THEN EXISTS (
          SELECT FROM dag_run AS other
          WHERE other.dag_id = v_dag_id AND other.run_type = 'asset_triggered' AND other.id + 0 > newest.dag_run_id AND other.id + 0 < p_dag_run_id
        )
        ELSE EXISTS (
          SELECT FROM dag_run AS other
          WHERE COALESCE(other.dag_id) = v_dag_id AND other.run_type = 'asset_triggered' AND other.id > newest.dag_run_id AND other.id < p_dag_run_id
        )
      END
      THEN run.run_after
      ELSE newest.complete_since
    END,
    had.event_count, had.first_event_at, had.last_event_at, had.event_ids
  FROM dag_run AS run
  CROSS JOIN (
    SELECT
      COUNT(*) AS event_count, MIN(e.timestamp) AS first_event_at, MAX(e.timestamp) AS last_event_at,
      -- An aggregate: ids as the record keeps them.
      array_agg(e.id) AS event_ids
    FROM dagrun_asset_event AS link
    -- Joins the event `e` by its key, and never the other way round.
    CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = link.event_id OFFSET 0) AS e
    WHERE link.dag_run_id = p_dag_run_id
  ) AS had
  LEFT JOIN (
    SELECT dag_run_id, complete_since, made_at FROM asset_link_run WHERE dag_id = v_dag_id ORDER BY made_at DESC, run_id DESC LIMIT 1
  ) AS newest ON TRUE
  WHERE run.id = p_dag_run_id AND CASE
    WHEN newest.made_at >= v_made_at THEN NOT (
      EXISTS (SELECT 1 FROM asset_link_run WHERE dag_id = v_dag_id AND made_at = v_made_at AND run_id = run.run_id)
      OR (
        EXISTS (SELECT 1 FROM asset_link_stretch WHERE dag_id = v_dag_id)
        AND NOT EXISTS (SELECT 1 FROM asset_link_run WHERE dag_id = v_dag_id AND made_at <= v_made_at)
      )
    )
    ELSE TRUE
  END;

  -- The made_at up to which rows are to be folded now, or NULL. It waits for twenty or for a thousand events,
  -- so that few calls pay, and takes no further row after ten thousand events, so that none pays much.
  SELECT CASE WHEN COUNT(*) = 20 OR SUM(event_count) > 1000 THEN MAX(made_at) END
  FROM (
    SELECT made_at, event_count, SUM(event_count) OVER (ORDER BY made_at ROWS UNBOUNDED PRECEDING) AS running_count
    FROM (
      SELECT made_at, event_count
      FROM asset_link_run
      WHERE dag_id = v_dag_id AND made_at < v_made_at - make_interval(secs => (CASE WHEN p_lookback_seconds > 3600 THEN p_lookback_seconds ELSE 3600 END))
      ORDER BY made_at
      LIMIT 20
    ) AS oldest
  ) AS summed
  WHERE running_count - event_count <= 10000
  INTO v_until;
  IF v_until IS NOT NULL THEN
    -- The Dag before the run, as the scheduler does. NO KEY lets producers go on queueing for it.
    PERFORM FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) FOR NO KEY UPDATE;
    -- All of the Dag's, anew, as the next generation. One with times = 2 is of events that it had more than once.
    INSERT  INTO asset_link_stretch
      (dag_id, asset_id, times, by_alias, first_at, first_id, last_at, last_id, generation)
    WITH due AS (
      -- The events in the lists of those rows `noted` of asset_link_run. `which_dags` is a condition on dag_id.
      SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
      FROM (SELECT dag_id FROM dag WHERE dag_id = v_dag_id) AS dags
      -- A join that reads its left side first, where that can be asked for.
      JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.made_at <= v_until
      -- Joins a row `listed` for each of those ids, which is `listed.value`.
      CROSS JOIN unnest(noted.event_ids) AS listed (value)
      -- Joins the event `e` by its key, and never the other way round.
      CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = listed.value OFFSET 0) AS e
      WHERE e.timestamp <= noted.last_event_at
    ),
    span AS (
      SELECT MIN(first_event_at) AS earliest, MAX(last_event_at) AS latest
      FROM asset_link_run
      WHERE dag_id = v_dag_id AND made_at <= v_until
    ),
    known AS (
      -- The events of those rows `stretch`, once for each. Both ends are included.
      SELECT folded.dag_id, folded.id, folded.asset_id, folded.timestamp
      FROM (
        -- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
        SELECT wanted.*, e.id, e.timestamp
        FROM (
          SELECT
            dags.dag_id, asset_id, by_alias, first_at, first_id, last_at, last_id,
            CASE WHEN first_at < (SELECT earliest FROM span) THEN (SELECT earliest FROM span) ELSE first_at END AS since,
            CASE WHEN last_at > (SELECT latest FROM span) THEN (SELECT latest FROM span) ELSE last_at END AS until
          FROM (SELECT dag_id FROM dag WHERE dag_id = v_dag_id) AS dags
          -- A join that reads its left side first, where that can be asked for.
          JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
          WHERE last_at >= (SELECT earliest FROM span) AND first_at <= (SELECT latest FROM span) AND TRUE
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
        ) IS NOT NULL))
    ),
    counted AS (
      SELECT
        id, asset_id, timestamp, COUNT(*) - SUM(is_due) AS times_before, COUNT(*) AS times_now,
        CASE
          WHEN asset_id IN (SELECT DISTINCT asset_id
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
          ) AS subscription) THEN FALSE
          ELSE ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = v_dag_id
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = deliveries.id) = 1
            LIMIT 1
          ) IS NOT NULL)
        END AS by_alias
      FROM (
        SELECT id, asset_id, timestamp, 1 AS is_due FROM due
        UNION ALL
        SELECT id, asset_id, timestamp, 0 FROM known
      ) AS deliveries
      GROUP BY id, asset_id, timestamp
    ),
    pieces AS (
      SELECT asset_id, times, by_alias, timestamp AS first_at, id AS first_id, timestamp AS last_at, id AS last_id, 1 AS is_new
      FROM counted
      JOIN (SELECT 1 AS times UNION ALL SELECT 2) AS nth ON times > times_before AND times <= times_now
      UNION ALL
      SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, 0
      FROM asset_link_stretch AS stretch
      -- One whose events have all been cleaned is dropped.
      WHERE dag_id = v_dag_id AND last_at >= (
        SELECT timestamp FROM asset_event WHERE asset_id = stretch.asset_id ORDER BY asset_id, timestamp LIMIT 1
      )
    ),
    gaps AS (
      -- What lies before each piece. Between two old ones, it is known to part them.
      SELECT
        asset_id, times, by_alias, first_at, first_id, last_at, last_id, is_new + LAG(is_new) OVER line AS new_ends,
        LAG(last_at) OVER line AS since, LAG(last_id) OVER line AS previous_id, first_at AS until
      FROM pieces
      WINDOW line AS (PARTITION BY asset_id, times, by_alias ORDER BY first_at, first_id)
    ),
    in_gaps AS (
      -- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
      SELECT wanted.*, e.id, e.timestamp
      FROM (
        SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, previous_id, since, until FROM gaps WHERE new_ends > 0
      ) AS wanted
      CROSS JOIN LATERAL (
        SELECT id, timestamp
        FROM asset_event
        WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
        OFFSET 0
      ) AS e
    ),
    numbered AS (
      SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, SUM(MAX(is_parted)) OVER (PARTITION BY asset_id, times, by_alias ORDER BY first_at, first_id ROWS UNBOUNDED PRECEDING) AS partings
      FROM (
        SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, CASE WHEN new_ends > 0 THEN 0 ELSE 1 END AS is_parted FROM gaps
        UNION ALL
        SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, 1
        FROM in_gaps
        WHERE (timestamp, id) > (since, previous_id) AND (timestamp, id) < (first_at, first_id)
          -- Of an alias's asset, only the alias's events count.
          AND (NOT by_alias OR ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = v_dag_id
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = in_gaps.id) = 1
            LIMIT 1
          ) IS NOT NULL))
      ) AS marked
      GROUP BY asset_id, times, by_alias, first_at, first_id, last_at, last_id
    ),
    joined AS (
      SELECT
        numbered.*,
        MIN(first_at) OVER stretch AS start_at,
        MAX(last_at) OVER stretch AS end_at
      FROM numbered
      WINDOW stretch AS (PARTITION BY asset_id, times, by_alias, partings)
    )
    SELECT
      v_dag_id, asset_id, times, by_alias,
      MIN(first_at), MIN(CASE WHEN first_at = start_at THEN first_id END),
      MAX(last_at), MAX(CASE WHEN last_at = end_at THEN last_id END),
      -- The inner query is for MySQL, which otherwise refuses to read a table that it deletes from.
      (SELECT latest FROM (SELECT COALESCE(MAX(generation), 0) AS latest FROM asset_link_stretch WHERE dag_id = v_dag_id) AS written) + 1
    FROM joined
    GROUP BY asset_id, times, by_alias, partings;

    DELETE FROM asset_link_stretch WHERE dag_id = v_dag_id AND generation < (SELECT latest FROM (SELECT COALESCE(MAX(generation), 0) AS latest FROM asset_link_stretch WHERE dag_id = v_dag_id) AS written);

    DELETE  FROM asset_link_run WHERE dag_id = v_dag_id AND made_at <= v_until;
  END IF;
END
$$;
