-- Made from sql/routines/read/queue_run_after.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue_run_after';

-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none. Airflow 3.4.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_queue_run_after', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message WHERE :dag_id IS NULL'),

('asset_link_queue_run_after', 2,
'SELECT ''AL002'' AS error_code, ''AL002: catchup must be true or false'' AS error_message WHERE (:catchup IN (0, 1)) IS NOT TRUE'),

('asset_link_queue_run_after', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> TRUE'),

('asset_link_queue_run_after', 4,
'SELECT MAX(latest.timestamp) AS run_after, MAX(latest.id) AS event_id
FROM (
  SELECT candidate.id, candidate.timestamp
  FROM (
    SELECT e.id, e.timestamp, 0 AS from_backlog
    FROM (
      SELECT asset_event_id AS id
      FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
      WHERE target_dag_id = :dag_id AND asset_event_id + 0 <= 9223372036854775807
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    WHERE e.timestamp <= ''9999-12-31 23:59:59.999999'' AND NOT (CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = :dag_id)
      THEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = :dag_id AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = e.id) AND dismissal.event_id = e.id
      ) IS NOT NULL)
      ELSE FALSE
    END OR CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = :dag_id)
      THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = :dag_id AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = e.id) AND noted.event_id = e.id) IS TRUE)
      ELSE TRUE
    END AND CASE
      WHEN (SELECT 1 FROM dag_run WHERE dag_id = :dag_id LIMIT 1 OFFSET (
        (SELECT COUNT(*) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = :dag_id) AS asked) + 17 * (
          SELECT COUNT(*)
          FROM (
            SELECT 1 AS one
            FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = :dag_id) AS asked
            CROSS JOIN dagrun_asset_event AS link ON link.event_id = asked.id
            WHERE asked.id % 17 = 0
            LIMIT CASE WHEN (SELECT 1 FROM dag_run WHERE dag_id = :dag_id LIMIT 1 OFFSET 1000) IS NULL THEN 120 ELSE -1 END
          ) AS sampled
        )
      ) / 2) IS NULL AND e.id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = :dag_id) AS asked)
      THEN (e.id IN (
        SELECT link.event_id
        FROM dag_run AS consumer
        CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
        WHERE consumer.dag_id = :dag_id AND link.event_id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = :dag_id) AS asked)
      ))
      ELSE ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
    END)
    UNION ALL
    SELECT e.id, e.timestamp, 1
    FROM (
      SELECT DISTINCT unconsumed.id
      FROM (
        SELECT kept.id
        FROM (
          SELECT direct.id
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = :dag_id AND :catchup
            ) AS wanted
-- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
            CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
            WHERE e.timestamp > ''0001-01-01 00:00:00.000000'' AND e.timestamp <= ''9999-12-31 23:59:59.999999''
          ) AS direct
          UNION ALL
          SELECT aliased.id
          FROM (
            SELECT DISTINCT emitted.event_id AS id
            FROM (
              SELECT 0 AS first_id, 9223372036854775807 AS last_id WHERE :catchup
            ) AS span
            CROSS JOIN dag_schedule_asset_alias_reference AS reference
            CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
            WHERE reference.dag_id = :dag_id AND emitted.event_id BETWEEN span.first_id AND span.last_id
          ) AS aliased
        ) AS kept
        WHERE NOT (kept.id IN (
          SELECT link.event_id
          FROM dag_run AS consumer
          CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
          WHERE consumer.dag_id = :dag_id
        ))
      ) AS unconsumed
      WHERE :catchup AND NOT (unconsumed.id IN (
        SELECT asset_event_id AS id
        FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
        WHERE target_dag_id = :dag_id AND asset_event_id + 0 <= 9223372036854775807
      ))
        AND NOT CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = :dag_id)
          THEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = :dag_id AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = unconsumed.id) AND dismissal.event_id = unconsumed.id
          ) IS NOT NULL)
          ELSE FALSE
        END
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    WHERE e.timestamp <= ''9999-12-31 23:59:59.999999''
  ) AS candidate
  ORDER BY candidate.timestamp DESC, candidate.id DESC
  LIMIT 1
) AS latest');
