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
'CREATE TEMP TABLE IF NOT EXISTS asset_link_bounds (id INTEGER PRIMARY KEY, lower_bound, upper_bound)'),

('asset_link_unconsumed', 11,
'INSERT OR REPLACE INTO asset_link_bounds
SELECT 1, lower_bound, upper_bound
FROM (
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
          SELECT (SELECT complete_since FROM asset_link_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) ORDER BY made_at LIMIT 1)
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
          SELECT dag_id, created_at FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT dag_id, created_at FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT dag_id, created_at FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          UNION ALL
          SELECT dag_id, created_at FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        ) AS reference
      ) AS schedule_made
    LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
  ) AS known
)'),

('asset_link_unconsumed', 12,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
WITH spared AS (
  -- Ids of the events that need no run of the Dag, whatever its links say.
  SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
  FROM (SELECT dag_id FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= (SELECT lower_bound FROM asset_link_bounds) AND noted.first_event_at <= ''9999-12-31 23:59:59.999999'' AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
  -- Joins a row `listed` for each of those ids, which is `listed.value`.
  CROSS JOIN json_each(noted.event_ids) AS listed
  -- Joins the event `e` by its key, and never the other way round.
  CROSS JOIN asset_event AS e ON e.id = listed.value
  WHERE e.timestamp <= noted.last_event_at) AS of_gone_runs
  UNION ALL
  SELECT dag_id, id FROM (SELECT folded.dag_id, folded.id, folded.asset_id, folded.timestamp
  FROM (
    -- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
    SELECT wanted.*, e.id, e.timestamp
    FROM (
      SELECT
        dags.dag_id, asset_id, by_alias, first_at, first_id, last_at, last_id,
        CASE WHEN first_at < (SELECT lower_bound FROM asset_link_bounds) THEN (SELECT lower_bound FROM asset_link_bounds) ELSE first_at END AS since,
        CASE WHEN last_at > ''9999-12-31 23:59:59.999999'' THEN ''9999-12-31 23:59:59.999999'' ELSE last_at END AS until
      FROM (SELECT dag_id FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)) AS dags
      -- A join that reads its left side first, where that can be asked for.
      CROSS JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
      WHERE last_at >= (SELECT lower_bound FROM asset_link_bounds) AND first_at <= ''9999-12-31 23:59:59.999999'' AND times = 1
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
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
  FROM (SELECT dag_id FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
  WHERE event_at BETWEEN (SELECT lower_bound FROM asset_link_bounds) AND ''9999-12-31 23:59:59.999999'' AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
)
SELECT :dag_run_id, selected.id
FROM (
  -- Those of `visible` that no run of the Dag has, less those that the query `spared` takes from the record.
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
    WHERE e.timestamp > (SELECT lower_bound FROM asset_link_bounds) AND e.timestamp <= (SELECT upper_bound FROM asset_link_bounds)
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
            WHERE e.timestamp > (SELECT lower_bound FROM asset_link_bounds) AND e.timestamp <= (SELECT upper_bound FROM asset_link_bounds)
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
            WHERE e.timestamp > (SELECT lower_bound FROM asset_link_bounds) AND e.timestamp <= (SELECT upper_bound FROM asset_link_bounds)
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
    WHERE e.timestamp > (SELECT lower_bound FROM asset_link_bounds) AND e.timestamp <= (SELECT upper_bound FROM asset_link_bounds)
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
      (SELECT COUNT(*) FROM (SELECT id FROM visible) AS asked) + 17 * (
        SELECT COUNT(*)
        FROM (
          SELECT 1 AS one
          FROM (SELECT id FROM visible) AS asked
          CROSS JOIN dagrun_asset_event AS link ON link.event_id = asked.id
          WHERE asked.id % 17 = 0
          LIMIT CASE WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) LIMIT 1 OFFSET 1000) IS NULL THEN 120 ELSE -1 END
        ) AS sampled
      )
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
    AND NOT (visible.id IN (
      SELECT id FROM spared
    ))
) AS selected'),

('asset_link_unconsumed', 13,
'SELECT changes() AS linked, changes() AS consumed'),

('asset_link_unconsumed', 14,
'SELECT changes() AS linked, changes() AS consumed, NOT (
  (
    EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
    OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
  )
  AND EXISTS (SELECT 1 FROM pragma_table_info(''dag_schedule_asset_reference'') WHERE name = ''allow_producer_teams'')
) AS done'),

('asset_link_unconsumed', 15,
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

('asset_link_unconsumed', 16,
'SELECT COUNT(*) AS linked, COUNT(*) AS consumed FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id');
