-- Made from sql/sqlite/capped.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_capped';

-- Links a run to the oldest :max_events of the events that the window rule, or with :unconsumed that rule,
-- has for it. If any are left it moves run_after back and keeps the Dag queued. Airflow 3.0 to 3.3.
-- The caller clears the queue, unless the result says that there are more.
-- Parameters have no type. A whole REAL passes, since JavaScript binds numbers as those.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_capped', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message
WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_capped', 2,
'SELECT ''AL002'' AS error_code, ''AL002: max_events must be an integer'' AS error_message
WHERE (:max_events = CAST(:max_events AS INTEGER)) IS NOT TRUE'),

('asset_link_capped', 3,
'SELECT ''AL002'' AS error_code, ''AL002: max_events must be from 1 to 2147483647'' AS error_message
WHERE CAST(:max_events AS INTEGER) NOT BETWEEN 1 AND 2147483647'),

('asset_link_capped', 4,
'SELECT ''AL002'' AS error_code, ''AL002: backlog must be true or false'' AS error_message
WHERE (:backlog IN (0, 1)) IS NOT TRUE'),

('asset_link_capped', 5,
'SELECT ''AL002'' AS error_code, ''AL002: unconsumed must be true or false'' AS error_message
WHERE (:unconsumed IN (0, 1)) IS NOT TRUE'),

('asset_link_capped', 6,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message
WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_capped', 7,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message
WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_capped', 8,
'SELECT ''AL003'' AS error_code, ''AL003: the capped rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_capped', 9,
'SELECT ''AL003'' AS error_code, ''AL003: the capped rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> FALSE'),

('asset_link_capped', 10,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = :dag_run_id)'),

('asset_link_capped', 11,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT (
  SELECT (
    SELECT COALESCE(
      -- Why the dag_run row `run` cannot take this rule, or NULL.
      COALESCE(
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
      ),
      CASE WHEN CASE
        WHEN ((
          SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = run.dag_id)
          FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
        ) IS TRUE) THEN ''partitioned''
        WHEN ((
          SELECT (SELECT timetable_asset_gated FROM dag AS later WHERE later.dag_id = run.dag_id)
          FROM (SELECT FALSE AS timetable_asset_gated) AS earlier_release
        ) IS TRUE) THEN ''asset_gated''
        WHEN (SELECT (SELECT MAX(fullkey LIKE ''%.all[1]'') FROM json_tree(asset_expression)) FROM dag AS asked WHERE asked.dag_id = run.dag_id) THEN ''and_condition''
      END IS NOT NULL THEN ''the Dag cannot be capped; asset_link_cap says why'' END
    )
    FROM dag_run AS run
    WHERE run.id = :dag_run_id
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_capped', 12,
'SELECT 0 AS linked, COUNT(*) AS consumed, EXISTS (
  SELECT 1
  FROM asset_dag_run_queue
  WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND created_at > (SELECT run_after FROM dag_run WHERE id = :dag_run_id)
) AS more, COUNT(*) > 0 AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id'),

('asset_link_capped', 13,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_reach (id INTEGER PRIMARY KEY, lower_bound, passed, has_run, is_behind, farthest)'),

('asset_link_capped', 14,
'INSERT OR REPLACE INTO asset_link_reach
-- Here and below each part stands by itself, since before 3.46 the parser takes only so much nesting.
WITH by_window AS (
  -- Events are later than lower_bound, and no later than upper_bound.
  SELECT
    -- The first-run floor is Airflow 3.3.1''s. It counts direct references only, and a previous run
    -- replaces it even when that run is the older of the two.
    COALESCE(
      -- run_after of the Dag''s previous asset-triggered run, in any state. Airflow has no index on
      -- (dag_id, run_after).
      -- A unary + hides a column from the index that each branch must not use.
      CASE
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
      END,
      CASE WHEN NOT :backlog THEN
        (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
      END,
      ''0001-01-01 00:00:00.000000''
    ) AS lower_bound,
    -- Airflow sets run_after to the end of the window.
    (SELECT run_after FROM dag_run WHERE id = :dag_run_id) AS upper_bound
),
by_unconsumed AS (
  -- Events are later than lower_bound, and no later than upper_bound.
  SELECT
    CASE
      WHEN NOT :backlog AND schedule_made > earliest THEN (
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
)
SELECT 1, lower_bound, passed, has_run, is_behind, farthest
FROM (
  -- The rule''s own lower bound, where the previous run ended, and how far this one may go. It may pass the queue''s
  -- time, which stays at a burst''s first event, unless a late queue row has put it behind another run.
  SELECT
    lower_bound,
    CASE WHEN previous_run > lower_bound THEN previous_run ELSE lower_bound END AS passed,
    previous_run IS NOT NULL AS has_run,
    is_behind,
    CASE WHEN is_behind AND NOT :unconsumed THEN (SELECT run_after FROM dag_run WHERE id = :dag_run_id) ELSE ''9999-12-31 23:59:59.999999'' END AS farthest
  FROM (
    SELECT
      CASE WHEN :unconsumed
        THEN (SELECT lower_bound FROM (SELECT lower_bound FROM by_unconsumed) AS bounds)
        ELSE (SELECT lower_bound FROM (SELECT lower_bound FROM by_window) AS bounds)
      END AS lower_bound,
      -- run_after of the Dag''s previous asset-triggered run, in any state. Airflow has no index on
      -- (dag_id, run_after).
      -- A unary + hides a column from the index that each branch must not use.
      CASE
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
      END AS previous_run,
      -- run_after of the Dag''s previous asset-triggered run, in any state. Airflow has no index on
      -- (dag_id, run_after).
      -- A unary + hides a column from the index that each branch must not use.
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) LIMIT 1 OFFSET 1000) IS NULL
        -- A Dag with few runs: read them all.
        THEN (
          SELECT MAX(+run_after)
          FROM dag_run
          WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND run_type = ''asset_triggered'' AND +run_after < ''9999-12-31 23:59:59.999999''
        )
        -- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
        ELSE (
          SELECT run_after
          FROM dag_run
          WHERE +dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND run_type = ''asset_triggered'' AND run_after < ''9999-12-31 23:59:59.999999''
          ORDER BY run_after DESC
          LIMIT 1
        )
      END > (SELECT run_after FROM dag_run WHERE id = :dag_run_id) AS is_behind
    LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
  ) AS ruled
)'),

('asset_link_capped', 15,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_horizon (id INTEGER PRIMARY KEY, instant)'),

('asset_link_capped', 16,
'INSERT OR REPLACE INTO asset_link_horizon
WITH spared AS MATERIALIZED (
  -- Airflow''s window spares nothing.
  -- Ids of the events that need no run of the Dag, whatever its links say.
  SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
  FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= (SELECT lower_bound FROM asset_link_reach) AND noted.first_event_at <= ''9999-12-31 23:59:59.999999'' AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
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
        CASE WHEN first_at < (SELECT lower_bound FROM asset_link_reach) THEN (SELECT lower_bound FROM asset_link_reach) ELSE first_at END AS since,
        CASE WHEN last_at > ''9999-12-31 23:59:59.999999'' THEN ''9999-12-31 23:59:59.999999'' ELSE last_at END AS until
      FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
      -- A join that reads its left side first, where that can be asked for.
      CROSS JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
      WHERE last_at >= (SELECT lower_bound FROM asset_link_reach) AND first_at <= ''9999-12-31 23:59:59.999999'' AND times = 1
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
  FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
  WHERE event_at BETWEEN (SELECT lower_bound FROM asset_link_reach) AND ''9999-12-31 23:59:59.999999'' AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
)
SELECT 1, (
  SELECT MIN(instant)
  FROM (
    SELECT (SELECT timestamp
    FROM asset_event AS e
    WHERE e.asset_id = source.asset_id AND e.timestamp > (SELECT passed FROM asset_link_reach)
      AND (source.is_whole = 1 OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        LIMIT 1
      ) IS NOT NULL))
      AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) AND NOT (e.id IN (
        SELECT id FROM spared
      ))
    ORDER BY e.timestamp
    LIMIT 1 OFFSET :max_events) AS instant
    FROM (SELECT asset_id, MAX(is_whole) AS is_whole
    FROM (
      SELECT asset_id, 1 AS is_whole FROM (SELECT  DISTINCT asset_id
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
      WHERE :unconsumed OR route = ''direct'') AS whole
      UNION ALL
      SELECT resolved.asset_id, 0
      FROM dag_schedule_asset_alias_reference AS by_alias
      JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
      WHERE by_alias.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
    ) AS ways
    GROUP BY asset_id) AS source
    UNION ALL
    SELECT (SELECT farthest FROM asset_link_reach)
  ) AS limits
)'),

('asset_link_capped', 17,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_ending (id INTEGER PRIMARY KEY, lower_bound, upper_bound, run_after, queued_at)'),

('asset_link_capped', 18,
'INSERT OR REPLACE INTO asset_link_ending
WITH spared AS (
  -- Airflow''s window spares nothing.
  -- Ids of the events that need no run of the Dag, whatever its links say.
  SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
  FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= (SELECT lower_bound FROM asset_link_reach) AND noted.first_event_at <= ''9999-12-31 23:59:59.999999'' AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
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
        CASE WHEN first_at < (SELECT lower_bound FROM asset_link_reach) THEN (SELECT lower_bound FROM asset_link_reach) ELSE first_at END AS since,
        CASE WHEN last_at > ''9999-12-31 23:59:59.999999'' THEN ''9999-12-31 23:59:59.999999'' ELSE last_at END AS until
      FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
      -- A join that reads its left side first, where that can be asked for.
      CROSS JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
      WHERE last_at >= (SELECT lower_bound FROM asset_link_reach) AND first_at <= ''9999-12-31 23:59:59.999999'' AND times = 1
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
  FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
  WHERE event_at BETWEEN (SELECT lower_bound FROM asset_link_reach) AND ''9999-12-31 23:59:59.999999'' AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
),
unlinked AS (
  -- Those of `visible` that no run of the Dag has, less those that the query `spared` takes from the record.
  WITH visible AS (
    -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
    -- of the Dag''s aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
    -- (id, timestamp) of the events of `assets` between the bounds.
    SELECT e.id, e.timestamp
    FROM (
      SELECT  DISTINCT asset_id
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
      WHERE :unconsumed OR route = ''direct''
    ) AS wanted
    -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
    CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
    WHERE e.timestamp > (SELECT lower_bound FROM asset_link_reach) AND e.timestamp <= (SELECT instant FROM asset_link_horizon)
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
            WHERE e.timestamp > (SELECT lower_bound FROM asset_link_reach) AND e.timestamp <= (SELECT instant FROM asset_link_horizon)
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
            WHERE e.timestamp > (SELECT lower_bound FROM asset_link_reach) AND e.timestamp <= (SELECT instant FROM asset_link_horizon)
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
    WHERE e.timestamp > (SELECT lower_bound FROM asset_link_reach) AND e.timestamp <= (SELECT instant FROM asset_link_horizon)
      AND e.asset_id NOT IN (
        SELECT  DISTINCT asset_id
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
        WHERE :unconsumed OR route = ''direct''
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
),
oldest_unlinked AS (
  SELECT timestamp
  FROM (
    SELECT id, timestamp FROM unlinked
  ) AS waiting
  -- What a team filter keeps from a reference is never consumed, and must not fill every run.
  WHERE timestamp > (SELECT passed FROM asset_link_reach) OR (
    FALSE
    OR (SELECT asset_id FROM asset_event WHERE id = waiting.id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
    OR EXISTS (
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = by_alias.alias_id
      WHERE by_alias.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND emitted.event_id = waiting.id
    )
  )
  ORDER BY timestamp
  LIMIT :max_events + 1
)
SELECT 1, lower_bound, upper_bound, run_after, queued_at
FROM (
  -- The bounds of the events to link, the run''s run_after, and if any are left the time for the queue.
  SELECT
    CASE WHEN oldest IS NULL OR (
      EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
      OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
    ) THEN (SELECT lower_bound FROM asset_link_reach) ELSE (
      SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
        || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
      FROM (SELECT oldest AS instant)
    ) END AS lower_bound,
    CASE
      WHEN is_cut THEN cut
      WHEN :unconsumed THEN CASE WHEN latest > (SELECT passed FROM asset_link_reach) THEN latest ELSE (SELECT passed FROM asset_link_reach) END
      ELSE window_end
    END AS upper_bound,
    CASE WHEN is_cut THEN cut WHEN :unconsumed THEN (SELECT run_after FROM dag_run WHERE id = :dag_run_id) ELSE window_end END AS run_after,
    CASE
      WHEN is_cut IS NOT TRUE THEN NULL
      -- The next run starts from the last one before the queue''s time, which must not lie beyond the rest.
      WHEN (SELECT is_behind FROM asset_link_reach) THEN (
        SELECT datetime(substr(instant, 1, 19), (substr(instant, 21) + 0 = 999999) || '' seconds'')
          || printf(''.%06d'', (substr(instant, 21) + 1) % 1000000)
        FROM (SELECT cut AS instant)
      )
      WHEN newest > latest THEN newest
      ELSE latest
    END AS queued_at
  FROM (
    SELECT
      oldest, latest, cut, newest,
      is_over AND (latest > cut OR newest > cut) AS is_cut,
      -- Events that came while the Dag stayed queued made no queue row of their own, so the last run takes them too.
      CASE WHEN (is_over OR is_draining) AND latest > (SELECT run_after FROM dag_run WHERE id = :dag_run_id) THEN latest ELSE (SELECT run_after FROM dag_run WHERE id = :dag_run_id) END AS window_end
    FROM (
      SELECT
        COUNT(*) > :max_events AS is_over,
        MIN(timestamp) AS oldest,
        MAX(timestamp) AS latest,
        -- A window cannot part equal timestamps. Those at the cap wait, unless they are all there is.
        COALESCE(MAX(CASE WHEN timestamp < last_read THEN timestamp END), MAX(timestamp)) AS cut,
        -- The time of the newest event that may be the Dag''s.
        (
          SELECT CASE WHEN MAX(instant) > (SELECT farthest FROM asset_link_reach) THEN (SELECT farthest FROM asset_link_reach) ELSE MAX(instant) END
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
              WHERE :unconsumed OR route = ''direct'') AS whole
              UNION ALL
              SELECT resolved.asset_id, 0
              FROM dag_schedule_asset_alias_reference AS by_alias
              JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
              WHERE by_alias.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
            ) AS ways
            GROUP BY asset_id) AS source
          ) AS newest_of_each
        ) AS newest,
        (SELECT has_run FROM asset_link_reach) AND ((
          SELECT 1
          FROM (SELECT asset_id, MAX(is_whole) AS is_whole
          FROM (
            SELECT asset_id, 1 AS is_whole FROM (SELECT  DISTINCT asset_id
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
            WHERE :unconsumed OR route = ''direct'') AS whole
            UNION ALL
            SELECT resolved.asset_id, 0
            FROM dag_schedule_asset_alias_reference AS by_alias
            JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
            WHERE by_alias.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
          ) AS ways
          GROUP BY asset_id) AS source
          WHERE (SELECT 1 FROM asset_event WHERE asset_id = source.asset_id AND timestamp = (SELECT run_after FROM dag_run WHERE id = :dag_run_id) LIMIT 1) = 1
          LIMIT 1
        ) IS NOT NULL) AS is_draining
      FROM (
        SELECT timestamp, MAX(timestamp) OVER () AS last_read
        FROM (
          SELECT timestamp FROM oldest_unlinked
        ) AS oldest_ones
      ) AS counted
    ) AS found
    LIMIT 1 -- As in `reach`.
  ) AS judged
)'),

('asset_link_capped', 19,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
WITH spared AS (
  -- Airflow''s window spares nothing.
  -- Ids of the events that need no run of the Dag, whatever its links say.
  SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
  FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= (SELECT lower_bound FROM asset_link_ending) AND noted.first_event_at <= ''9999-12-31 23:59:59.999999'' AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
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
        CASE WHEN first_at < (SELECT lower_bound FROM asset_link_ending) THEN (SELECT lower_bound FROM asset_link_ending) ELSE first_at END AS since,
        CASE WHEN last_at > ''9999-12-31 23:59:59.999999'' THEN ''9999-12-31 23:59:59.999999'' ELSE last_at END AS until
      FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
      -- A join that reads its left side first, where that can be asked for.
      CROSS JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
      WHERE last_at >= (SELECT lower_bound FROM asset_link_ending) AND first_at <= ''9999-12-31 23:59:59.999999'' AND times = 1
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
  FROM (SELECT dag_id FROM dag WHERE dag_id = (CASE WHEN :unconsumed THEN (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) END)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
  WHERE event_at BETWEEN (SELECT lower_bound FROM asset_link_ending) AND ''9999-12-31 23:59:59.999999'' AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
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
      SELECT  DISTINCT asset_id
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
      WHERE :unconsumed OR route = ''direct''
    ) AS wanted
    -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
    CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
    WHERE e.timestamp > (SELECT lower_bound FROM asset_link_ending) AND e.timestamp <= (SELECT upper_bound FROM asset_link_ending)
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
            WHERE e.timestamp > (SELECT lower_bound FROM asset_link_ending) AND e.timestamp <= (SELECT upper_bound FROM asset_link_ending)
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
            WHERE e.timestamp > (SELECT lower_bound FROM asset_link_ending) AND e.timestamp <= (SELECT upper_bound FROM asset_link_ending)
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
    WHERE e.timestamp > (SELECT lower_bound FROM asset_link_ending) AND e.timestamp <= (SELECT upper_bound FROM asset_link_ending)
      AND e.asset_id NOT IN (
        SELECT  DISTINCT asset_id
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
        WHERE :unconsumed OR route = ''direct''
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

('asset_link_capped', 20,
'SELECT changes() AS linked, changes() AS consumed'),

('asset_link_capped', 21,
'UPDATE dag_run SET run_after = (SELECT run_after FROM asset_link_ending) WHERE id = :dag_run_id'),

('asset_link_capped', 22,
'UPDATE asset_dag_run_queue SET created_at = (SELECT queued_at FROM asset_link_ending)
WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND created_at < (SELECT queued_at FROM asset_link_ending)'),

('asset_link_capped', 23,
'SELECT COUNT(*) AS linked, COUNT(*) AS consumed, EXISTS (
  SELECT 1
  FROM asset_dag_run_queue
  WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND created_at > (SELECT run_after FROM dag_run WHERE id = :dag_run_id)
) AS more, NOT (
  (
    EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
    OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
  )
  AND EXISTS (SELECT 1 FROM pragma_table_info(''dag_schedule_asset_reference'') WHERE name = ''allow_producer_teams'')
) AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id'),

('asset_link_capped', 24,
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

('asset_link_capped', 25,
'SELECT COUNT(*) AS linked, COUNT(*) AS consumed, EXISTS (
  SELECT 1
  FROM asset_dag_run_queue
  WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND created_at > (SELECT run_after FROM dag_run WHERE id = :dag_run_id)
) AS more, TRUE AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id');
