-- Made from sql/sqlite/routines/queue_run_after.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue_run_after';

-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing and locks nothing. Airflow 3.4.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_queue_run_after', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message
WHERE :dag_id IS NULL'),

('asset_link_queue_run_after', 2,
'SELECT ''AL002'' AS error_code, ''AL002: catchup must be true or false'' AS error_message
WHERE (:catchup IN (0, 1)) IS NOT TRUE'),

('asset_link_queue_run_after', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule'' AS error_message
WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> TRUE'),

('asset_link_queue_run_after', 4,
'SELECT MAX(latest.timestamp) AS run_after, MAX(latest.id) AS event_id
FROM (
  -- The latest candidate, whoever holds its queue row.
  SELECT candidate.id, candidate.timestamp
  FROM (
    -- The queue rule, Airflow 3.4: queued events, and with catchup the Dag''s direct and alias events,
    -- that no run of the Dag has consumed. The queue is not filtered by today''s schedule.
    SELECT e.id, e.timestamp
    FROM asset_dag_run_queue AS queued
    CROSS JOIN asset_event AS e ON e.id = queued.asset_event_id
    WHERE queued.target_dag_id = :dag_id
      -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
      AND queued.asset_event_id + 0 <= 9223372036854775807
      AND e.timestamp <= ''9999-12-31 23:59:59.999999''
      AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = queued.asset_event_id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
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
        SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
      ) AS wanted
      -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
      CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
      WHERE e.timestamp > ''0001-01-01 00:00:00.000000'' AND e.timestamp <= ''9999-12-31 23:59:59.999999''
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
            WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id)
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
            SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
          )
        ) AS wanted
        -- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
        CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
        WHERE e.timestamp > ''0001-01-01 00:00:00.000000'' AND e.timestamp <= ''9999-12-31 23:59:59.999999''
      ) AS recent
      WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id)
        -- A scalar subquery stays a probe. EXISTS could become a join over the alias''s whole history.
        AND (
          SELECT 1
          FROM asset_alias_asset_event AS emitted
          WHERE emitted.event_id = recent.id
            AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = :dag_id)
          ORDER BY emitted.event_id
          LIMIT 1
        ) IS NOT NULL
    ) AS backlog
    WHERE :catchup
      AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = backlog.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
      -- Not already in the first arm.
      AND (
        SELECT 1
        FROM asset_dag_run_queue
        WHERE target_dag_id = :dag_id AND asset_event_id = backlog.id AND asset_event_id <= 9223372036854775807
      ) IS NULL
  ) AS candidate
  ORDER BY candidate.timestamp DESC, candidate.id DESC
  LIMIT 1
) AS latest');
