-- Made from sql/sqlite/window.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_window';

-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and :include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
-- Parameters have no type. A whole REAL passes, since JavaScript binds numbers as those.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_window', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message
WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_window', 2,
'SELECT ''AL002'' AS error_code, ''AL002: include_backlog must be true or false'' AS error_message
WHERE (:include_backlog IN (0, 1)) IS NOT TRUE'),

('asset_link_window', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_id'') <> TRUE'),

('asset_link_window', 4,
'SELECT ''AL003'' AS error_code, ''AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> FALSE'),

('asset_link_window', 5,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = :dag_run_id)'),

('asset_link_window', 6,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT (
  SELECT (
    SELECT CASE
      WHEN run.run_type <> ''asset_triggered'' THEN ''the run is not asset-triggered''
      WHEN partition_key IS NOT NULL THEN ''the run is partitioned; use the partition rule''
    END
    FROM dag_run AS run
    WHERE run.id = :dag_run_id
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_window', 7,
'SELECT 0 AS linked, COUNT(*) AS consumed, COUNT(*) > 0 AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id'),

('asset_link_window', 8,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
WITH bounds AS MATERIALIZED (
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
      CASE WHEN NOT :include_backlog THEN
        (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
      END,
      ''0001-01-01 00:00:00.000000''
    ) AS lower_bound,
    -- Airflow sets run_after to the end of the window.
    (SELECT run_after FROM dag_run WHERE id = :dag_run_id) AS upper_bound
)
SELECT :dag_run_id, selected.id
FROM (
  -- The Dag''s direct and alias events between the bounds. As in Airflow, name and URI references
  -- play no part, and consumed events are not left out.
  -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
  -- of the Dag''s aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
  -- (id, timestamp) of the events of `assets` between the bounds.
  SELECT e.id, e.timestamp
  FROM (
    -- The assets in the Dag''s schedule.
    SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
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
      -- The assets in the Dag''s schedule.
      SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
    )
) AS selected'),

('asset_link_window', 9,
'SELECT changes() AS linked, changes() AS consumed');
