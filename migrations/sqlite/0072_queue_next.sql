-- Made from sql/routines/read/queue_next.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue_next';

-- Says which events a Dag's next runs will take, counting its queue up to last_queued_id.
-- Writes nothing and locks nothing. Airflow 3.4.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_queue_next', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message WHERE :dag_id IS NULL'),

('asset_link_queue_next', 2,
'SELECT ''AL002'' AS error_code, ''AL002: catchup must be true or false'' AS error_message WHERE (:catchup IN (0, 1)) IS NOT TRUE'),

('asset_link_queue_next', 3,
'SELECT ''AL002'' AS error_code, ''AL002: last_queued_id must be an integer'' AS error_message WHERE (:last_queued_id = CAST(:last_queued_id AS INTEGER)) IS NOT TRUE'),

('asset_link_queue_next', 4,
'SELECT ''AL002'' AS error_code, ''AL002: how_many must be an integer'' AS error_message WHERE (:how_many = CAST(:how_many AS INTEGER)) IS NOT TRUE'),

('asset_link_queue_next', 5,
'SELECT ''AL002'' AS error_code, ''AL002: how_many must be from 0 to 2147483647'' AS error_message WHERE CAST(:how_many AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_queue_next', 6,
'SELECT ''AL003'' AS error_code, ''AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> TRUE'),

('asset_link_queue_next', 7,
'WITH candidate AS (
  SELECT e.id, e.timestamp, 0 AS from_backlog
  FROM (
    SELECT asset_event_id AS id
    FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
    WHERE target_dag_id = :dag_id AND asset_event_id + 0 <= CAST(:last_queued_id AS INTEGER)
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
      WHERE target_dag_id = :dag_id AND asset_event_id + 0 <= CAST(:last_queued_id AS INTEGER)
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
)
SELECT
  (
    SELECT json_group_array(id)
    FROM (SELECT id FROM candidate ORDER BY timestamp, id LIMIT CAST(:how_many AS INTEGER)) AS oldest
  ) AS earliest,
  replace(totals.latest, '' '', ''T'') || ''Z'' AS latest,
  totals.backlog,
-- If every row of the queue is a candidate, none need be asked again.
  CASE WHEN totals.queued = (SELECT COUNT(*) FROM (SELECT asset_event_id AS id
  FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
  WHERE target_dag_id = :dag_id AND asset_event_id + 0 <= CAST(:last_queued_id AS INTEGER)) AS queued) THEN ''[]''
  ELSE (
    SELECT json_group_array(queued.id)
    FROM (SELECT asset_event_id AS id
    FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
    WHERE target_dag_id = :dag_id AND asset_event_id + 0 <= CAST(:last_queued_id AS INTEGER)) AS queued
    WHERE (CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = :dag_id)
      THEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = :dag_id AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = queued.id) AND dismissal.event_id = queued.id
      ) IS NOT NULL)
      ELSE FALSE
    END OR CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = :dag_id)
      THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = :dag_id AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = queued.id) AND noted.event_id = queued.id) IS TRUE)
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
      ) / 2) IS NULL AND queued.id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = :dag_id) AS asked)
      THEN (queued.id IN (
        SELECT link.event_id
        FROM dag_run AS consumer
        CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
        WHERE consumer.dag_id = :dag_id AND link.event_id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = :dag_id) AS asked)
      ))
      ELSE ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = queued.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = :dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
    END)
  ) END AS spent
FROM (
  SELECT
    MAX(timestamp) AS latest,
    COUNT(CASE from_backlog WHEN 1 THEN 1 END) AS backlog,
    COUNT(CASE from_backlog WHEN 0 THEN 1 END) AS queued
  FROM candidate
) AS totals');
