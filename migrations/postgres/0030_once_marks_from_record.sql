SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Gives each Dag in the old record a mark, and an exception for each event that it missed or had twice.
-- So that the statements below prepare where there is none.
CREATE TABLE IF NOT EXISTS asset_link_run (
  dag_id VARCHAR(250) PRIMARY KEY, made_at TIMESTAMPTZ, run_id VARCHAR(250), dag_run_id BIGINT, complete_since TIMESTAMPTZ,
  first_event_at TIMESTAMPTZ, last_event_at TIMESTAMPTZ, event_ids BIGINT[]
);
CREATE TABLE IF NOT EXISTS asset_link_stretch (
  dag_id VARCHAR(250) PRIMARY KEY, asset_id BIGINT, by_alias BOOLEAN, first_at TIMESTAMPTZ, first_id BIGINT, last_at TIMESTAMPTZ, last_id BIGINT
);

-- With nothing to convert, the installer needs no right on Airflow's tables.
DO $$
BEGIN
  IF EXISTS (SELECT FROM asset_link_run) OR EXISTS (SELECT FROM asset_link_dismissal) THEN
    INSERT  INTO asset_link_progress (id, swept_id, swept_at, gaps_below, pruned_below)
    SELECT 1, COALESCE((SELECT MAX(id) FROM asset_event), 0), statement_timestamp(), 0, 0
    WHERE EXISTS (SELECT 1 FROM asset_link_run) AND NOT EXISTS (SELECT 1 FROM asset_link_progress);

    UPDATE  asset_link_progress SET swept_id_at = (SELECT timestamp FROM asset_event WHERE id = swept_id);

    -- A producer may still commit one of the latest ids.
    INSERT  INTO asset_link_gap (first_id, last_id, watched_until)
    SELECT previous_id + 1, id - 1, statement_timestamp() - make_interval(secs => (-3600))
    FROM (
      SELECT id, LAG(id) OVER (ORDER BY id) AS previous_id
      FROM (SELECT id FROM asset_event WHERE id <= (SELECT swept_id FROM asset_link_progress) ORDER BY id DESC LIMIT 10000) AS latest
    ) AS pairs
    WHERE id > previous_id + 1 AND EXISTS (SELECT 1 FROM asset_link_run) AND NOT EXISTS (SELECT 1 FROM asset_link_mark);

    INSERT  INTO asset_link_mark
      (dag_id, since, event_at, event_id, alias_event_id, dag_run_id, run_id, run_after, linked_at)
    SELECT
      recorded.dag_id, recorded.first_at - interval '1 microsecond', CASE WHEN reached_at < swept_at THEN reached_at ELSE swept_at END,
      9223372036854775807, swept_id,
      COALESCE(last_run.id, newest.dag_run_id), COALESCE(last_run.run_id, newest.run_id), reached_at, newest.made_at
    FROM (
      SELECT dag_id, MIN(first_at) AS first_at, MAX(last_at) AS reached_at, MAX(dag_run_id) AS dag_run_id
      FROM (
        SELECT dag_id, complete_since AS first_at, complete_since AS last_at, NULL + 0 AS dag_run_id FROM asset_link_run
        UNION ALL
        SELECT dag_id, first_event_at, last_event_at, NULL FROM asset_link_run
        UNION ALL
        SELECT dag_id, first_at, last_at, NULL FROM asset_link_stretch
        UNION ALL
        SELECT dag_id, NULL, run_after, id FROM dag_run WHERE run_type = 'asset_triggered' AND dag_id IN (SELECT dag_id FROM asset_link_run)
      ) AS spans
      GROUP BY dag_id
    ) AS recorded
    JOIN (SELECT dag_id, made_at, run_id, dag_run_id, complete_since
    FROM (
      SELECT dag_id, made_at, run_id, dag_run_id, complete_since,
        ROW_NUMBER() OVER (PARTITION BY dag_id ORDER BY made_at DESC, run_id DESC) AS place
      FROM asset_link_run
    ) AS numbered
    WHERE place = 1) AS newest ON newest.dag_id = recorded.dag_id
    LEFT JOIN dag_run AS last_run ON last_run.id = recorded.dag_run_id AND last_run.id >= newest.dag_run_id
    CROSS JOIN asset_link_progress
    WHERE TRUE
    ON CONFLICT DO NOTHING;

    INSERT  INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    WITH dags AS (
      SELECT
        mark.*, newest.complete_since, mark.dag_run_id = newest.dag_run_id AS is_complete,
        (
          SELECT event_id FROM dagrun_asset_event WHERE dag_run_id BETWEEN mark.dag_run_id AND mark.dag_run_id
          ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
        ) AS last_link,
        (SELECT MAX(run_after) FROM dag_run WHERE dag_id = mark.dag_id AND run_type = 'asset_triggered') AS last_run
      FROM asset_link_mark AS mark
      JOIN (SELECT dag_id, made_at, run_id, dag_run_id, complete_since
      FROM (
        SELECT dag_id, made_at, run_id, dag_run_id, complete_since,
          ROW_NUMBER() OVER (PARTITION BY dag_id ORDER BY made_at DESC, run_id DESC) AS place
        FROM asset_link_run
      ) AS numbered
      WHERE place = 1) AS newest ON newest.dag_id = mark.dag_id
      LIMIT 9223372036854775807 -- Or each column is worked out again for each event.
    ),
    counted AS (
      SELECT dag_id, id, SUM(records) AS records, MAX(links) AS links, MAX(dag_run_id) AS dag_run_id, MAX(is_subscribed) AS is_subscribed,
        MAX(by_time) AS by_time
      FROM (
        SELECT noted.dag_id, e.id, 1 AS records, 0 AS links, noted.dag_run_id, 0 AS is_subscribed, 0 AS by_time
        FROM asset_link_run AS noted
        CROSS JOIN unnest(noted.event_ids) AS listed (value)
        CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = listed.value OFFSET 0) AS e
        WHERE e.timestamp <= noted.last_event_at
        UNION ALL
        SELECT dag_id, id, 1, 0, NULL, 0, 0
        FROM (
          SELECT wanted.*, e.id, e.timestamp
          FROM (
            SELECT dag_id, asset_id, by_alias, first_id, last_id, first_at AS since, last_at AS until FROM asset_link_stretch
          ) AS wanted
          CROSS JOIN LATERAL (
            SELECT id, timestamp
            FROM asset_event
            WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
            OFFSET 0
          ) AS e
        ) AS folded
        WHERE (timestamp, id) >= (since, first_id) AND (timestamp, id) <= (until, last_id)
          AND (NOT by_alias OR ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = folded.dag_id
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = folded.id) = 1
            LIMIT 1
          ) IS NOT NULL))
        UNION ALL
        SELECT dag_id, link.event_id, 0, 1, NULL, 0, 0
        FROM dag_run AS run
        CROSS JOIN LATERAL (SELECT event_id FROM dagrun_asset_event WHERE dag_run_id = run.id OFFSET 0) AS link
        WHERE dag_id IN (SELECT dag_id FROM asset_link_run)
        UNION ALL
        SELECT dag_id, event_id, 0, 0, NULL, CASE WHEN timestamp > created_at THEN 1 ELSE 0 END, CASE WHEN route = 'alias' THEN 0 ELSE 1 END
        FROM (
          SELECT subscription.dag_id, e.id AS event_id, e.asset_id, e.timestamp, subscription.route, subscription.created_at
          FROM (
            SELECT dag_id, asset_id, 'direct' AS route, created_at
            FROM dag_schedule_asset_reference
            WHERE dag_id IN (SELECT dag_id FROM asset_link_run)
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_name.created_at
            FROM dag_schedule_asset_name_reference AS by_name
            JOIN asset ON asset.name = by_name.name
            WHERE dag_id IN (SELECT dag_id FROM asset_link_run)
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_uri.created_at
            FROM dag_schedule_asset_uri_reference AS by_uri
            JOIN asset ON asset.uri = by_uri.uri
            WHERE dag_id IN (SELECT dag_id FROM asset_link_run)
          ) AS subscription
          JOIN asset_event AS e ON e.asset_id = subscription.asset_id
          WHERE TRUE
          UNION ALL
          SELECT dag_id, e.id, e.asset_id, e.timestamp, 'alias', reference.created_at
          FROM dag_schedule_asset_alias_reference AS reference
          JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
          JOIN asset_event AS e ON e.id = emitted.event_id
          WHERE dag_id IN (SELECT dag_id FROM asset_link_run) AND TRUE
        ) AS reached
        UNION ALL
        -- A Dag whose file is broken has no schedule rows, and keeps its condition.
        SELECT dag_id, e.id, 0, 0, NULL, 1, 1
        FROM dag
        CROSS JOIN jsonb_path_query(CAST(asset_expression AS jsonb), 'strict $.**.name') AS listed (value)
        JOIN asset ON asset.name = (listed.value #>> '{}')
        JOIN asset_event AS e ON e.asset_id = asset.id
        WHERE is_stale AND dag_id IN (SELECT dag_id FROM asset_link_run)
      ) AS mentions
      GROUP BY dag_id, id
    ),
    judged AS (
      SELECT counted.dag_id, e.timestamp, e.id, counted.dag_run_id, CASE
        WHEN records > 1 THEN 'doubled'
        WHEN records + links > 0 THEN CASE WHEN e.timestamp > event_at OR e.id > alias_event_id THEN 'delivered' END
        WHEN e.timestamp <= since OR e.id > alias_event_id THEN NULL
        -- Airflow's next window would take it, or it has committed late and queued the Dag.
        WHEN e.timestamp > COALESCE(last_run, event_at) AND (is_subscribed = 1 OR e.timestamp > event_at) OR (
          e.timestamp > complete_since AND e.timestamp > event_at - make_interval(secs => 3600)
          AND EXISTS (
            SELECT 1 FROM asset_dag_run_queue
            WHERE asset_id = e.asset_id AND target_dag_id = dags.dag_id
              AND (created_at <= dags.linked_at OR e.id > dags.last_link)
          )
        ) THEN CASE
          WHEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = dags.dag_id AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
          ) IS NOT NULL) THEN 'dismissed'
          WHEN e.timestamp <= event_at OR by_time = 0 THEN 'owed'
        END
        WHEN e.timestamp > complete_since AND is_complete THEN 'lost'
        ELSE 'unknown'
      END AS state
      FROM counted
      JOIN dags ON dags.dag_id = counted.dag_id
      CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = counted.id OFFSET 0) AS e
    )
    SELECT dag_id, timestamp, id, state, dag_run_id FROM judged WHERE state IS NOT NULL
    ON CONFLICT DO NOTHING;

    -- The link asks only the exceptions, so a dismissed event that a run could still take needs one.
    INSERT  INTO asset_link_exception (dag_id, event_at, event_id, state)
    SELECT dismissal.dag_id, dismissal.event_at, dismissal.event_id, 'dismissed'
    FROM asset_link_dismissal AS dismissal
    LEFT JOIN (
      SELECT dag_id, MAX(run_after) AS last_run FROM dag_run WHERE run_type = 'asset_triggered' GROUP BY dag_id
    ) AS ran ON ran.dag_id = dismissal.dag_id
    LEFT JOIN asset_link_mark AS mark ON mark.dag_id = dismissal.dag_id
    WHERE (dismissal.event_at <= COALESCE(mark.event_at, ran.last_run)) IS NOT TRUE
      AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN dismissal.event_id AND dismissal.event_id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = dismissal.dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
    ON CONFLICT DO NOTHING;
  END IF;
END
$$;
