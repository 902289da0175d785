-- Made from sql/sqlite/waiting.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_waiting';

-- Counts up to :most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_waiting', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message
WHERE :dag_id IS NULL'),

('asset_link_waiting', 2,
'SELECT ''AL002'' AS error_code, ''AL002: unconsumed must be true or false'' AS error_message
WHERE (:unconsumed IN (0, 1)) IS NOT TRUE'),

('asset_link_waiting', 3,
'SELECT ''AL002'' AS error_code, ''AL002: most_events must be an integer'' AS error_message
WHERE (:most_events = CAST(:most_events AS INTEGER)) IS NOT TRUE'),

('asset_link_waiting', 4,
'SELECT ''AL002'' AS error_code, ''AL002: most_events must be from 0 to 2147483647'' AS error_message
WHERE CAST(:most_events AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_waiting', 5,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_waiting', 6,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> FALSE'),

('asset_link_waiting', 7,
'WITH bounds AS MATERIALIZED (
  -- The Dag''s last run, or with none, the start of its subscription.
  -- Events are later than lower_bound, and no later than upper_bound.
  SELECT
    CASE
      WHEN NOT FALSE AND schedule_made > earliest THEN (
        SELECT CASE WHEN MIN(since) > earliest THEN MIN(since) ELSE earliest END
        FROM (
          -- Times at which the Dag was already scheduled on assets. Its schedule rows alone would not do:
          -- Airflow deletes them while the Dag''s file is broken or missing, and makes them anew.
          SELECT known.schedule_made AS since
          UNION ALL
          SELECT NULL
          UNION ALL
          SELECT MIN(CASE WHEN run_type = ''asset_triggered'' THEN run_after END) FROM dag_run WHERE dag_id = :dag_id
          UNION ALL
          SELECT (
            SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
              || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
            FROM (SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) AS instant)
          )
          FROM asset_dag_run_queue AS queued
          WHERE queued.target_dag_id = :dag_id AND queued.created_at < known.schedule_made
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
            SELECT datetime(substr(previous, 1, 19), -0 || '' seconds'') || substr(previous, 20)
            FROM (SELECT CASE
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
            END AS previous)
          ) AS bound
          UNION ALL
          SELECT ''0001-01-01 00:00:00.000000''
        ) AS candidates
      ) AS earliest,
      (
        SELECT MIN(created_at)
        FROM (
          SELECT dag_id, created_at FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
          UNION ALL
          SELECT dag_id, created_at FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id
          UNION ALL
          SELECT dag_id, created_at FROM dag_schedule_asset_name_reference WHERE dag_id = :dag_id
          UNION ALL
          SELECT dag_id, created_at FROM dag_schedule_asset_uri_reference WHERE dag_id = :dag_id
        ) AS reference
      ) AS schedule_made
    LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
  ) AS known
),
spared AS MATERIALIZED (
  -- Ids of the events that need no run of the Dag, whatever its links say.
  SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
  FROM (SELECT dag_id FROM dag WHERE dag_id = :dag_id) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= (SELECT lower_bound FROM bounds) AND noted.first_event_at <= ''9999-12-31 23:59:59.999999'' AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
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
        CASE WHEN first_at < (SELECT lower_bound FROM bounds) THEN (SELECT lower_bound FROM bounds) ELSE first_at END AS since,
        CASE WHEN last_at > ''9999-12-31 23:59:59.999999'' THEN ''9999-12-31 23:59:59.999999'' ELSE last_at END AS until
      FROM (SELECT dag_id FROM dag WHERE dag_id = :dag_id) AS dags
      -- A join that reads its left side first, where that can be asked for.
      CROSS JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
      WHERE last_at >= (SELECT lower_bound FROM bounds) AND first_at <= ''9999-12-31 23:59:59.999999'' AND times = 1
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
  FROM (SELECT dag_id FROM dag WHERE dag_id = :dag_id) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
  WHERE event_at BETWEEN (SELECT lower_bound FROM bounds) AND ''9999-12-31 23:59:59.999999'' AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
),
-- Airflow 3.0 to 3.3, as common table expressions that end in `waiting`. The query `spared` reads the record.
source AS (
  -- With an empty queue only stranded events can wait. The unconsumed rule strands none, and a Dag that is
  -- switched off expects no run.
  SELECT asset_id, is_whole
  FROM (
    -- The assets that the Dag''s events are on, and whether it takes all of an asset''s or only its aliases''.
    SELECT asset_id, MAX(is_whole) AS is_whole
    FROM (
      SELECT asset_id, 1 AS is_whole FROM (SELECT  DISTINCT asset_id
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
      WHERE TRUE OR route = ''direct'') AS whole
      UNION ALL
      SELECT resolved.asset_id, 0
      FROM dag_schedule_asset_alias_reference AS by_alias
      JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
      WHERE by_alias.dag_id = :dag_id
    ) AS ways
    GROUP BY asset_id
  ) AS scheduled
  WHERE NOT ((
    SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
    FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
  ) IS TRUE) AND (
    EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id)
    OR (NOT :unconsumed AND EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id AND NOT is_paused AND NOT is_stale))
  )
),
waiting AS (
  -- The events `e` of each row of `source`. It ends in its WHERE clause.
  SELECT e.timestamp AS instant
  FROM source
  CROSS JOIN asset_event AS e ON e.asset_id = source.asset_id
  WHERE e.timestamp > (SELECT lower_bound FROM bounds)
    AND (source.is_whole = 1 OR ((
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      WHERE by_alias.dag_id = :dag_id
        AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
      LIMIT 1
    ) IS NOT NULL))
    AND (
      SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
      FROM (SELECT NULL AS partition_key) AS earlier_release
    ) IS NULL
    AND NOT (:unconsumed AND ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL))
    AND NOT (e.id IN (
      SELECT id FROM spared
    ))
  LIMIT CAST(:most_events AS INTEGER)
)
SELECT  COUNT(*) AS events, replace(MIN(instant), '' '', ''T'') || ''Z'' AS oldest FROM waiting');
