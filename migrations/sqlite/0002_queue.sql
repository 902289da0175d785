-- Made from sql/sqlite/routines/queue.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue';

-- Links a run to its Dag's queued events, and with :catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
-- Parameters have no type. A whole REAL passes, since JavaScript binds numbers as those.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_queue', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message
WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_queue', 2,
'SELECT ''AL002'' AS error_code, ''AL002: catchup must be true or false'' AS error_message
WHERE (:catchup IN (0, 1)) IS NOT TRUE'),

('asset_link_queue', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> TRUE'),

('asset_link_queue', 4,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = :dag_run_id)'),

('asset_link_queue', 5,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT (
  SELECT (
    SELECT CASE
      WHEN run.run_type <> ''asset_triggered'' AND NOT (
        run.run_type = ''scheduled''
        AND EXISTS (SELECT 1 FROM dag WHERE dag_id = run.dag_id AND timetable_asset_gated)
      ) THEN ''the run is neither asset-triggered nor asset-gated''
      WHEN partition_key IS NOT NULL THEN ''the run is partitioned; use the partition rule''
      ELSE CASE
        WHEN run.start_date IS NOT NULL
          AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
        THEN ''the run started with no events, and would take those of the next run''
      END
    END
    FROM dag_run AS run
    WHERE run.id = :dag_run_id
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_queue', 6,
'SELECT 0 AS linked, COUNT(*) AS consumed, COUNT(*) > 0 AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id'),

('asset_link_queue', 7,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
WITH bounds AS MATERIALIZED (
  -- One row: the rule takes events later than lower_bound and no later than upper_bound.
  SELECT
    -- What has been consumed takes the place of a lower bound.
    ''0001-01-01 00:00:00.000000'' AS lower_bound,
    -- An asset-gated run''s run_after is its schedule''s, and says nothing about events.
    COALESCE(
      (SELECT run_after FROM dag_run WHERE id = :dag_run_id AND run_type = ''asset_triggered''),
      ''9999-12-31 23:59:59.999999''
    ) AS upper_bound
)
SELECT :dag_run_id, selected.id
FROM (
  -- The queue rule, Airflow 3.4: queued events, and with catchup the Dag''s direct and alias events,
  -- that no run of the Dag has consumed. The queue is not filtered by today''s schedule.
  SELECT e.id, e.timestamp
  FROM asset_dag_run_queue AS queued
  CROSS JOIN asset_event AS e ON e.id = queued.asset_event_id
  WHERE queued.target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
    -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
    AND queued.asset_event_id + 0 <= 9223372036854775807
    AND e.timestamp <= (SELECT upper_bound FROM bounds)
    AND NOT ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = queued.asset_event_id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)
  UNION ALL
  SELECT backlog.id, backlog.timestamp
  FROM (
    -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
    -- of the Dag''s aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
    -- (id, timestamp) of the events of `asset_ids` between the bounds.
    SELECT e.id, e.timestamp
    FROM (
      -- The assets in the Dag''s schedule.
      SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
    ) AS wanted
    -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
    CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
    WHERE e.timestamp > ''0001-01-01 00:00:00.000000'' AND e.timestamp <= (SELECT upper_bound FROM bounds)
    UNION ALL
    SELECT recent.id, recent.timestamp
    FROM (
      -- (id, timestamp) of the events between the bounds that are on none of `assets`.
      -- (id, timestamp) of the events of `asset_ids` between the bounds.
      SELECT e.id, e.timestamp
      FROM (
        -- Every asset id outside `assets` that has events, and some that have none. They come from the
        -- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
        -- Finding the next id in the index costs more than trying one, so each find stands for eight.
        WITH RECURSIVE found (asset_id) AS (
          -- SQLite would take every step before it looked at a condition further out.
          SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
          WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
          UNION ALL
          SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
          FROM found
          WHERE found.asset_id IS NOT NULL
        )
        SELECT found.asset_id + step.column1 AS asset_id
        FROM found
        CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
        WHERE found.asset_id + step.column1 NOT IN (
          -- The assets in the Dag''s schedule.
          SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        )
      ) AS wanted
      -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
      CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
      WHERE e.timestamp > ''0001-01-01 00:00:00.000000'' AND e.timestamp <= (SELECT upper_bound FROM bounds)
    ) AS recent
    WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
      -- A scalar subquery stays a probe. EXISTS could become a join over the alias''s whole history.
      AND (
        SELECT 1
        FROM asset_alias_asset_event AS emitted
        WHERE emitted.event_id = recent.id
          AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
        ORDER BY emitted.event_id
        LIMIT 1
      ) IS NOT NULL
  ) AS backlog
  WHERE :catchup
    AND NOT ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = backlog.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)
    -- Not already in the first arm.
    AND (
      SELECT 1
      FROM asset_dag_run_queue
      WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND asset_event_id = backlog.id AND asset_event_id <= 9223372036854775807
    ) IS NULL
) AS selected'),

('asset_link_queue', 8,
'SELECT changes() AS linked, changes() AS consumed'),

('asset_link_queue', 9,
'DELETE FROM asset_dag_run_queue
WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
  AND (
    -- Without catchup every link came from the queue, and nobody else is writing. So if the counts
    -- agree the whole queue is spent, and no row need be asked.
    (
      SELECT NOT :catchup AND COUNT(*) = (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id)
      FROM asset_dag_run_queue
      WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
    )
    OR ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = asset_event_id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)
  )');
