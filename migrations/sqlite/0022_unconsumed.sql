-- Made from sql/sqlite/unconsumed.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_unconsumed';

-- Links a run to every visible event of its Dag, by any route, that the Dag has not consumed, looking
-- back :lookback_seconds before the previous run. Opt-in, Airflow 3.0 to 3.3. The caller clears the queue.
-- Parameters have no type. A whole REAL passes, since JavaScript binds numbers as those.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_unconsumed', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message
WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_unconsumed', 2,
'SELECT ''AL002'' AS error_code, ''AL002: catchup must be true or false'' AS error_message
WHERE (:catchup IN (0, 1)) IS NOT TRUE'),

('asset_link_unconsumed', 3,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message
WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_unconsumed', 4,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message
WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_unconsumed', 5,
'SELECT ''AL003'' AS error_code, ''AL003: the unconsumed rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_unconsumed', 6,
'SELECT ''AL003'' AS error_code, ''AL003: the unconsumed rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> FALSE'),

('asset_link_unconsumed', 7,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = :dag_run_id)'),

('asset_link_unconsumed', 8,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT (
  SELECT (
    SELECT COALESCE(
      -- Why the dag_run row `run` cannot take this rule, or NULL.
      CASE
        WHEN run.run_type <> ''asset_triggered'' THEN ''the run is not asset-triggered''
        WHEN partition_key IS NOT NULL THEN ''the run is partitioned; use the partition rule''
      END,
      -- A rule with no lower bound of its own would give such a run the next run''s events.
      CASE
        WHEN run.start_date IS NOT NULL
          AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
        THEN ''the run started with no events, and would take those of the next run''
      END
    )
    FROM dag_run AS run
    WHERE run.id = :dag_run_id
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_unconsumed', 9,
'SELECT 0 AS linked, COUNT(*) AS consumed, COUNT(*) > 0 AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id'),

('asset_link_unconsumed', 10,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
WITH bounds AS MATERIALIZED (
  -- Events are later than lower_bound, and no later than upper_bound.
  SELECT
    CASE
      WHEN NOT :catchup AND schedule_made > earliest THEN (
        SELECT CASE WHEN MIN(since) > earliest THEN MIN(since) ELSE earliest END
        FROM (
          -- Times at which the Dag was already scheduled on assets. Its schedule rows alone would not do:
          -- Airflow deletes them while the Dag''s file is broken or missing, and makes them anew.
          SELECT known.schedule_made AS since
          UNION ALL
          SELECT MIN(CASE WHEN run_type = ''asset_triggered'' THEN run_after END) FROM dag_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT (
            SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
              || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
            FROM (SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) AS instant)
          )
          FROM asset_dag_run_queue AS queued
          WHERE queued.target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND queued.created_at < known.schedule_made
        ) AS signs
      )
      ELSE earliest
    END AS lower_bound,
    -- Whatever is visible is taken, so nothing is left behind when the caller clears the queue.
    ''9999-12-31 23:59:59.999999'' AS upper_bound
  FROM (
    SELECT
      (
        -- MAX skips NULL on every engine, which GREATEST does not.
        SELECT MAX(bound)
        FROM (
          SELECT (
            SELECT datetime(substr(previous, 1, 19), -:lookback_seconds || '' seconds'') || substr(previous, 20)
            FROM (SELECT CASE
              WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) LIMIT 1 OFFSET 1000) IS NULL
              -- A Dag with few runs: read them all.
              THEN (
                SELECT MAX(+run_after)
                FROM dag_run
                WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND run_type = ''asset_triggered'' AND +run_after < (SELECT run_after FROM dag_run WHERE id = :dag_run_id)
              )
              -- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
              ELSE (
                SELECT run_after
                FROM dag_run
                WHERE +dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND run_type = ''asset_triggered'' AND run_after < (SELECT run_after FROM dag_run WHERE id = :dag_run_id)
                ORDER BY run_after DESC
                LIMIT 1
              )
            END AS previous)
          ) AS bound
          UNION ALL
          SELECT ''0001-01-01 00:00:00.000000''
        ) AS candidates
      ) AS earliest,
      (
        SELECT MIN(created_at)
        FROM (
          SELECT created_at FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT created_at FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT created_at FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT created_at FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        ) AS reference
      ) AS schedule_made
    LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
  ) AS known
)
SELECT :dag_run_id, selected.id
FROM (
  -- The events between the bounds, by any route, that no run of the Dag has consumed.
  WITH visible AS (
    -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
    -- of the Dag''s aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
    -- (id, timestamp) of the events of `assets` between the bounds.
    SELECT e.id, e.timestamp
    FROM (
      -- The assets in the Dag''s schedule, and those that it refers to by name or URI.
      SELECT DISTINCT asset_id
      FROM (
        -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
        SELECT dag_id, asset_id, ''direct'' AS route, created_at
        FROM dag_schedule_asset_reference
        WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', by_name.created_at
        FROM dag_schedule_asset_name_reference AS by_name
        JOIN asset ON asset.name = by_name.name
        WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', by_uri.created_at
        FROM dag_schedule_asset_uri_reference AS by_uri
        JOIN asset ON asset.uri = by_uri.uri
        WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
      ) AS subscription
    ) AS wanted
    -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
    CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
    WHERE e.timestamp > (SELECT lower_bound FROM bounds) AND e.timestamp <= (SELECT upper_bound FROM bounds)
    UNION ALL
    SELECT e.id, e.timestamp
    FROM (
      -- Ids of the events that came through one of the Dag''s aliases, from `span`''s first_id to its last_id.
      SELECT DISTINCT emitted.event_id AS id
      FROM (
        -- The ids between which to read the Dag''s aliases, which have no index on time. The ids that any
        -- events have between the bounds say where to look, unless reading the aliases whole is cheaper.
        WITH glance AS (
          SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) = 50000 AS cut_short
          FROM (
            -- Ids of any asset''s events between the bounds. Nothing is read unless `if`.
            -- (id, timestamp) of the events of `assets` between the bounds.
            SELECT e.id, e.timestamp
            FROM (
              -- Every asset id that has events, and some that have none. They come from the
              -- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
              -- Finding the next id in the index costs more than trying one, so each find stands for eight.
              WITH RECURSIVE found (asset_id) AS (
                -- SQLite would take every step before it looked at a condition further out.
                SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
                WHERE ((
                  SELECT 1
                  FROM dag_schedule_asset_alias_reference AS reference
                  CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                  WHERE reference.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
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
            -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
            CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
            WHERE e.timestamp > (SELECT lower_bound FROM bounds) AND e.timestamp <= (SELECT upper_bound FROM bounds)
            LIMIT 50000
          ) AS bounded
        ),
        whole_window AS (
          SELECT MIN(id) AS first_id, MAX(id) AS last_id
          FROM (
            -- Ids of any asset''s events between the bounds. Nothing is read unless `if`.
            -- (id, timestamp) of the events of `assets` between the bounds.
            SELECT e.id, e.timestamp
            FROM (
              -- Every asset id that has events, and some that have none. They come from the
              -- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
              -- Finding the next id in the index costs more than trying one, so each find stands for eight.
              WITH RECURSIVE found (asset_id) AS (
                -- SQLite would take every step before it looked at a condition further out.
                SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
                WHERE (SELECT CASE WHEN cut_short THEN ((
                  SELECT 1
                  FROM dag_schedule_asset_alias_reference AS reference
                  CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                  WHERE reference.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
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
            -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
            CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
            WHERE e.timestamp > (SELECT lower_bound FROM bounds) AND e.timestamp <= (SELECT upper_bound FROM bounds)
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
              CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
              WHERE reference.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
              LIMIT 1 OFFSET 200
            ) IS NOT NULL) THEN 9223372036854775807
          END AS last_id
        FROM glance CROSS JOIN whole_window
      ) AS span
      CROSS JOIN dag_schedule_asset_alias_reference AS reference
      CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
      WHERE reference.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
    ) AS wanted
    -- Joins the event `e` by its key, and never the other way round.
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    WHERE e.timestamp > (SELECT lower_bound FROM bounds) AND e.timestamp <= (SELECT upper_bound FROM bounds)
      AND e.asset_id NOT IN (
        -- The assets in the Dag''s schedule, and those that it refers to by name or URI.
        SELECT DISTINCT asset_id
        FROM (
          -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
          SELECT dag_id, asset_id, ''direct'' AS route, created_at
          FROM dag_schedule_asset_reference
          WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT dag_id, asset.id, ''reference'', by_name.created_at
          FROM dag_schedule_asset_name_reference AS by_name
          JOIN asset ON asset.name = by_name.name
          WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT dag_id, asset.id, ''reference'', by_uri.created_at
          FROM dag_schedule_asset_uri_reference AS by_uri
          JOIN asset ON asset.uri = by_uri.uri
          WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        ) AS subscription
      )
  )
  SELECT visible.id, visible.timestamp
  FROM visible
  WHERE NOT CASE
    WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) LIMIT 1 OFFSET (
      SELECT COUNT(*) + 17 * COALESCE(SUM(CASE WHEN asked.id % 17 = 0 THEN (SELECT COUNT(*) FROM dagrun_asset_event WHERE event_id = asked.id) END), 0)
      FROM (SELECT id FROM visible) AS asked
    ) / 2) IS NULL AND visible.id >= (SELECT MIN(asked.id) FROM (SELECT id FROM visible) AS asked)
    THEN (visible.id IN (
      -- Ids of the events, from `first_id` on, that the Dag''s runs have.
      -- Ids of all the events that the Dag''s runs have.
      SELECT link.event_id
      FROM dag_run AS consumer
      CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
      WHERE consumer.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND link.event_id >= (SELECT MIN(asked.id) FROM (SELECT id FROM visible) AS asked)
    ))
    ELSE ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = visible.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)
  END
) AS selected'),

('asset_link_unconsumed', 11,
'SELECT changes() AS linked, changes() AS consumed'),

('asset_link_unconsumed', 12,
'SELECT changes() AS linked, changes() AS consumed, NOT (
  (
    EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
    OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
  )
  AND EXISTS (SELECT 1 FROM pragma_table_info(''dag_schedule_asset_reference'') WHERE name = ''allow_producer_teams'')
) AS done'),

('asset_link_unconsumed', 13,
'DELETE FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id
  AND EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1)
  AND (
    -- Whether today''s teams let the event reach the Dag. NULL if no Dag that is left emitted it: Airflow
    -- does not keep the teams of an API user, nor whom that user let in.
    (
      SELECT CASE
        WHEN ours.team_name = theirs.team_name THEN TRUE
        WHEN ours.team_name IS NULL THEN outlet.allow_global_consumers IS NOT FALSE
        WHEN CAST(outlet.allow_consumer_teams AS TEXT) <> ''null''
          AND NOT EXISTS (SELECT 1 FROM json_each(outlet.allow_consumer_teams) WHERE value = ours.team_name) THEN FALSE
        WHEN theirs.team_name IS NULL THEN welcome.allow_global_producers IS NOT FALSE
        ELSE EXISTS (SELECT 1 FROM json_each(welcome.allow_producer_teams) WHERE value = theirs.team_name) IS TRUE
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
      WHERE sent.id = dagrun_asset_event.event_id AND receiver.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
    )
    OR (SELECT asset_id FROM asset_event WHERE id = dagrun_asset_event.event_id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
    OR EXISTS (
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = by_alias.alias_id
      WHERE by_alias.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND emitted.event_id = dagrun_asset_event.event_id
    )
  ) IS NOT TRUE'),

('asset_link_unconsumed', 14,
'SELECT COUNT(*) AS linked, COUNT(*) AS consumed FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id');
