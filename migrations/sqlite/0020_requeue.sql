-- Made from sql/sqlite/requeue.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_requeue';

-- Puts an event that the Dag has not consumed back in Airflow's queue, if a run can still get it.
-- :unconsumed and :lookback_seconds say how the schedulers link; from 3.4 they play no part.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_requeue', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message
WHERE :dag_id IS NULL'),

('asset_link_requeue', 2,
'SELECT ''AL002'' AS error_code, ''AL002: event_id must be an integer'' AS error_message
WHERE (:event_id = CAST(:event_id AS INTEGER)) IS NOT TRUE'),

('asset_link_requeue', 3,
'SELECT ''AL002'' AS error_code, ''AL002: unconsumed must be true or false'' AS error_message
WHERE (:unconsumed IN (0, 1)) IS NOT TRUE'),

('asset_link_requeue', 4,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message
WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_requeue', 5,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message
WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_requeue', 6,
'SELECT ''AL003'' AS error_code, ''AL003: requeue needs Airflow 3'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_requeue', 7,
'SELECT ''AL001'' AS error_code, ''AL001: no such Dag, or no such asset event'' AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id) OR NOT EXISTS (SELECT 1 FROM asset_event WHERE id = :event_id)'),

('asset_link_requeue', 8,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
-- Before 3.4: the row for the event''s asset, unless the one that is there covers the event.
SELECT asset_id, :dag_id AS target_dag_id, created_at
FROM (
  -- One row, if the event exists: the queue row that would bring it, or the refusal. Whether a 3.0
  -- scheduler takes alias events depends on the plugin, so that is left to the caller.
  SELECT
    e.asset_id,
    e.id AS event_id,
    e.timestamp,
    -- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
    -- passes over whatever is being committed. But later than the last run, or the two would overlap.
    CASE WHEN e.timestamp <= way.last_run THEN (
      SELECT datetime(substr(previous, 1, 19), -(-1) || '' seconds'') || substr(previous, 20)
      FROM (SELECT way.last_run AS previous)
    ) ELSE e.timestamp END AS created_at,
    CASE
      WHEN ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) THEN ''consumed''
      WHEN way.route IS NULL THEN ''not_subscribed''
      ELSE CASE
        WHEN NOT way.is_partitioned AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NOT NULL THEN ''partition_key''
        ELSE CASE
          WHEN way.is_partitioned THEN ''partitioned''
          WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN ''asset_deleted''
          WHEN FALSE THEN NULL
          WHEN :unconsumed THEN CASE
            WHEN e.timestamp <= (
              SELECT datetime(substr(previous, 1, 19), -:lookback_seconds || '' seconds'') || substr(previous, 20)
              FROM (SELECT way.last_run AS previous)
            ) THEN ''beyond_lookback''
          END
          ELSE COALESCE(
            -- The routes that trigger a run but that Airflow''s window takes no event from.
            CASE
              WHEN way.route = ''reference'' THEN ''reference_ignored''
              WHEN way.route = ''alias'' AND FALSE THEN ''alias_ignored''
            END,
            CASE WHEN e.timestamp <= way.last_run THEN ''window_passed'' END
          )
        END
      END
    END AS refusal
  FROM asset_event AS e
  CROSS JOIN (
    SELECT
      CASE MIN(CASE route WHEN ''direct'' THEN 1 WHEN ''alias'' THEN 2 ELSE 3 END) WHEN 1 THEN ''direct'' WHEN 2 THEN ''alias'' WHEN 3 THEN ''reference'' END AS route,
      -- A flag that only later releases have.
      ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE) AS is_partitioned,
      -- run_after of the Dag''s previous asset-triggered run, in any state. Airflow has no index on
      -- (dag_id, run_after).
      -- A unary + hides a column from the index that each branch must not use.
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = :dag_id LIMIT 1 OFFSET 1000) IS NULL
        -- A Dag with few runs: read them all.
        THEN (
          SELECT MAX(+run_after)
          FROM dag_run
          WHERE dag_id = :dag_id AND run_type = ''asset_triggered'' AND +run_after < ''9999-12-31 23:59:59.999999''
        )
        -- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
        ELSE (
          SELECT run_after
          FROM dag_run
          WHERE +dag_id = :dag_id AND run_type = ''asset_triggered'' AND run_after < ''9999-12-31 23:59:59.999999''
          ORDER BY run_after DESC
          LIMIT 1
        )
      END AS last_run
    FROM (
      -- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
      -- `which_events` one on the event `e`.
      SELECT subscription.dag_id, e.id AS event_id, e.timestamp, subscription.route, subscription.created_at
      FROM (
        -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
        SELECT dag_id, asset_id, ''direct'' AS route, created_at
        FROM dag_schedule_asset_reference
        WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', by_name.created_at
        FROM dag_schedule_asset_name_reference AS by_name
        JOIN asset ON asset.name = by_name.name
        WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', by_uri.created_at
        FROM dag_schedule_asset_uri_reference AS by_uri
        JOIN asset ON asset.uri = by_uri.uri
        WHERE dag_id = :dag_id
      ) AS subscription
      JOIN asset_event AS e ON e.asset_id = subscription.asset_id
      WHERE e.id = :event_id
      UNION ALL
      SELECT dag_id, e.id, e.timestamp, ''alias'', reference.created_at
      FROM dag_schedule_asset_alias_reference AS reference
      JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
      JOIN asset_event AS e ON e.id = emitted.event_id
      WHERE dag_id = :dag_id AND e.id = :event_id
    ) AS reached
    WHERE reached.timestamp > reached.created_at
  ) AS way
  WHERE e.id = :event_id
) AS verdict
WHERE refusal IS NULL AND NOT EXISTS (
  SELECT 1
  FROM asset_dag_run_queue AS queued
  WHERE queued.target_dag_id = :dag_id AND queued.asset_id = verdict.asset_id AND queued.created_at >= verdict.timestamp
)
  AND NOT EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'')
ON CONFLICT DO UPDATE SET created_at = excluded.created_at'),

('asset_link_requeue', 9,
'SELECT changes() AS queued, NOT EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') AS done'),

('asset_link_requeue', 10,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
-- From 3.4: the event''s own row, unless it is there.
SELECT asset_id, :dag_id AS target_dag_id, timestamp, event_id
FROM (
  -- One row, if the event exists: the queue row that would bring it, or the refusal. Whether a 3.0
  -- scheduler takes alias events depends on the plugin, so that is left to the caller.
  SELECT
    e.asset_id,
    e.id AS event_id,
    e.timestamp,
    -- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
    -- passes over whatever is being committed. But later than the last run, or the two would overlap.
    CASE WHEN e.timestamp <= way.last_run THEN (
      SELECT datetime(substr(previous, 1, 19), -(-1) || '' seconds'') || substr(previous, 20)
      FROM (SELECT way.last_run AS previous)
    ) ELSE e.timestamp END AS created_at,
    CASE
      WHEN ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) THEN ''consumed''
      WHEN way.route IS NULL THEN ''not_subscribed''
      ELSE CASE
        WHEN NOT way.is_partitioned AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NOT NULL THEN ''partition_key''
        ELSE CASE
          WHEN way.is_partitioned THEN ''partitioned''
          WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN ''asset_deleted''
          WHEN TRUE THEN NULL
          WHEN FALSE THEN CASE
            WHEN e.timestamp <= (
              SELECT datetime(substr(previous, 1, 19), -0 || '' seconds'') || substr(previous, 20)
              FROM (SELECT way.last_run AS previous)
            ) THEN ''beyond_lookback''
          END
          ELSE COALESCE(
            -- The routes that trigger a run but that Airflow''s window takes no event from.
            CASE
              WHEN way.route = ''reference'' THEN ''reference_ignored''
              WHEN way.route = ''alias'' AND FALSE THEN ''alias_ignored''
            END,
            CASE WHEN e.timestamp <= way.last_run THEN ''window_passed'' END
          )
        END
      END
    END AS refusal
  FROM asset_event AS e
  CROSS JOIN (
    SELECT
      CASE MIN(CASE route WHEN ''direct'' THEN 1 WHEN ''alias'' THEN 2 ELSE 3 END) WHEN 1 THEN ''direct'' WHEN 2 THEN ''alias'' WHEN 3 THEN ''reference'' END AS route,
      -- A flag that only later releases have.
      ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE) AS is_partitioned,
      -- run_after of the Dag''s previous asset-triggered run, in any state. Airflow has no index on
      -- (dag_id, run_after).
      -- A unary + hides a column from the index that each branch must not use.
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = :dag_id LIMIT 1 OFFSET 1000) IS NULL
        -- A Dag with few runs: read them all.
        THEN (
          SELECT MAX(+run_after)
          FROM dag_run
          WHERE dag_id = :dag_id AND run_type = ''asset_triggered'' AND +run_after < ''9999-12-31 23:59:59.999999''
        )
        -- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
        ELSE (
          SELECT run_after
          FROM dag_run
          WHERE +dag_id = :dag_id AND run_type = ''asset_triggered'' AND run_after < ''9999-12-31 23:59:59.999999''
          ORDER BY run_after DESC
          LIMIT 1
        )
      END AS last_run
    FROM (
      -- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
      -- `which_events` one on the event `e`.
      SELECT subscription.dag_id, e.id AS event_id, e.timestamp, subscription.route, subscription.created_at
      FROM (
        -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
        SELECT dag_id, asset_id, ''direct'' AS route, created_at
        FROM dag_schedule_asset_reference
        WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', by_name.created_at
        FROM dag_schedule_asset_name_reference AS by_name
        JOIN asset ON asset.name = by_name.name
        WHERE dag_id = :dag_id
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', by_uri.created_at
        FROM dag_schedule_asset_uri_reference AS by_uri
        JOIN asset ON asset.uri = by_uri.uri
        WHERE dag_id = :dag_id
      ) AS subscription
      JOIN asset_event AS e ON e.asset_id = subscription.asset_id
      WHERE e.id = :event_id
      UNION ALL
      SELECT dag_id, e.id, e.timestamp, ''alias'', reference.created_at
      FROM dag_schedule_asset_alias_reference AS reference
      JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
      JOIN asset_event AS e ON e.id = emitted.event_id
      WHERE dag_id = :dag_id AND e.id = :event_id
    ) AS reached
    WHERE reached.timestamp > reached.created_at
  ) AS way
  WHERE e.id = :event_id
) AS verdict
WHERE refusal IS NULL AND NOT (
  SELECT EXISTS (
    SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_event_id = :event_id
  )
  FROM (SELECT 0 AS asset_event_id) AS before_3_4
)'),

('asset_link_requeue', 11,
'SELECT changes() AS queued');
