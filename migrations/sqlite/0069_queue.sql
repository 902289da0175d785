-- Made from sql/routines/link/queue.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue';

-- Links a run to its Dag's queued events, and with catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_queue', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_queue', 2,
'SELECT ''AL002'' AS error_code, ''AL002: catchup must be true or false'' AS error_message WHERE (:catchup IN (0, 1)) IS NOT TRUE'),

('asset_link_queue', 3,
'SELECT ''AL003'' AS error_code, ''AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> TRUE'),

('asset_link_queue', 4,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_queue', 5,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT ((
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
    WHERE run.id = CAST(:dag_run_id AS INTEGER)
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
)) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_queue', 6,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v991ae5 (one INTEGER PRIMARY KEY, v_dag_id, v_run_after, v_links, v_if_1, v_upper_bound, v_settle_replays_has_replays)'),

('asset_link_queue', 7,
'REPLACE INTO asset_link_v991ae5 (one) VALUES (1)'),

('asset_link_queue', 8,
'UPDATE asset_link_v991ae5 SET (v_dag_id, v_run_after) = (SELECT dag_id, run_after FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_queue', 9,
'UPDATE asset_link_v991ae5 SET (v_links) = (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_queue', 10,
'UPDATE asset_link_v991ae5 SET (v_if_1) = (SELECT ((SELECT v_links FROM asset_link_v991ae5) > 0) IS TRUE)'),

('asset_link_queue', 11,
'SELECT answer.*, TRUE AS done FROM (SELECT 0 AS linked, (SELECT v_links FROM asset_link_v991ae5) AS consumed) AS answer WHERE (SELECT v_if_1 FROM asset_link_v991ae5)'),

('asset_link_queue', 12,
'UPDATE asset_link_v991ae5 SET (v_upper_bound) = (SELECT COALESCE(
  (SELECT run_after FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER) AND run_type = ''asset_triggered''),
  ''9999-12-31 23:59:59.999999''
))'),

('asset_link_queue', 13,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
SELECT CAST(:dag_run_id AS INTEGER), selected.id
FROM (
  SELECT e.id, e.timestamp, 0 AS from_backlog
  FROM (
    SELECT asset_event_id AS id
    FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
    WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND asset_event_id + 0 <= 9223372036854775807
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE e.timestamp <= (SELECT v_upper_bound FROM asset_link_v991ae5) AND NOT (CASE
    WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5))
    THEN ((
      SELECT 1 FROM asset_link_dismissal AS dismissal
      WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = e.id) AND dismissal.event_id = e.id
    ) IS NOT NULL)
    ELSE FALSE
  END OR CASE
    WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5))
    THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
      WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = e.id) AND noted.event_id = e.id) IS TRUE)
    ELSE TRUE
  END AND CASE
    WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) LIMIT 1 OFFSET (
      (SELECT COUNT(*) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)) AS asked) + 17 * (
        SELECT COUNT(*)
        FROM (
          SELECT 1 AS one
          FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)) AS asked
          CROSS JOIN dagrun_asset_event AS link ON link.event_id = asked.id
          WHERE asked.id % 17 = 0
          LIMIT CASE WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) LIMIT 1 OFFSET 1000) IS NULL THEN 120 ELSE -1 END
        ) AS sampled
      )
    ) / 2) IS NULL AND e.id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)) AS asked)
    THEN (e.id IN (
      SELECT link.event_id
      FROM dag_run AS consumer
      CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
      WHERE consumer.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND link.event_id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)) AS asked)
    ))
    ELSE ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v991ae5)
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
            SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND :catchup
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
          WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND emitted.event_id BETWEEN span.first_id AND span.last_id
        ) AS aliased
      ) AS kept
      WHERE NOT (kept.id IN (
        SELECT link.event_id
        FROM dag_run AS consumer
        CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
        WHERE consumer.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)
      ))
    ) AS unconsumed
    WHERE :catchup AND NOT (unconsumed.id IN (
      SELECT asset_event_id AS id
      FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
      WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND asset_event_id + 0 <= 9223372036854775807
    ))
      AND NOT CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5))
        THEN ((
          SELECT 1 FROM asset_link_dismissal AS dismissal
          WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = unconsumed.id) AND dismissal.event_id = unconsumed.id
        ) IS NOT NULL)
        ELSE FALSE
      END
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE e.timestamp <= (SELECT v_upper_bound FROM asset_link_v991ae5)
) AS selected'),

('asset_link_queue', 14,
'UPDATE asset_link_v991ae5 SET (v_links) = (SELECT changes())'),

('asset_link_queue', 15,
'UPDATE asset_link_v991ae5 SET (v_settle_replays_has_replays) = (SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE state = ''owed'' AND dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND event_at <= (SELECT v_upper_bound FROM asset_link_v991ae5) AND again_at IS NOT NULL))'),

('asset_link_queue', 16,
'UPDATE asset_link_v991ae5 SET (v_if_1) = (SELECT ((SELECT v_settle_replays_has_replays FROM asset_link_v991ae5)) IS TRUE)'),

('asset_link_queue', 17,
'UPDATE asset_link_exception SET state = ''replayed'', dag_run_id = CAST(:dag_run_id AS INTEGER),
    again_at = CASE WHEN again_at > (
      SELECT CASE
        WHEN strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') NOT BETWEEN queued_at AND (
          SELECT datetime(substr(previous, 1, 19), -(-10) || '' seconds'') || substr(previous, 20)
          FROM (SELECT queued_at AS previous)
        ) THEN queued_at
        ELSE strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')
      END
      FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER)
    ) THEN (
      SELECT CASE
        WHEN strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') NOT BETWEEN queued_at AND (
          SELECT datetime(substr(previous, 1, 19), -(-10) || '' seconds'') || substr(previous, 20)
          FROM (SELECT queued_at AS previous)
        ) THEN queued_at
        ELSE strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')
      END
      FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER)
    ) ELSE again_at END
 
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE state = ''owed'' AND dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND event_at <= (SELECT v_upper_bound FROM asset_link_v991ae5) AND again_at IS NOT NULL
    AND ((SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = CAST(:dag_run_id AS INTEGER) AND event_id = asset_link_exception.event_id) IS NOT NULL) LIMIT -(SELECT v_if_1 FROM asset_link_v991ae5))'),

('asset_link_queue', 18,
'DELETE FROM asset_dag_run_queue
WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)
  AND (
-- Without catchup every link came from the queue. So if the counts agree the whole queue is spent, and no row need be asked.
    (SELECT COUNT(*) = CASE WHEN NOT :catchup THEN (SELECT v_links FROM asset_link_v991ae5) END FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5))
    OR (CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5))
      THEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
      ) IS NOT NULL)
      ELSE FALSE
    END OR CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5))
      THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
      ELSE TRUE
    END AND CASE
      WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) LIMIT 1 OFFSET (
        (SELECT COUNT(*) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)) AS asked) + 17 * (
          SELECT COUNT(*)
          FROM (
            SELECT 1 AS one
            FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)) AS asked
            CROSS JOIN dagrun_asset_event AS link ON link.event_id = asked.id
            WHERE asked.id % 17 = 0
            LIMIT CASE WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) LIMIT 1 OFFSET 1000) IS NULL THEN 120 ELSE -1 END
          ) AS sampled
        )
      ) / 2) IS NULL AND asset_event_id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)) AS asked)
      THEN (asset_event_id IN (
        SELECT link.event_id
        FROM dag_run AS consumer
        CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
        WHERE consumer.dag_id = (SELECT v_dag_id FROM asset_link_v991ae5) AND link.event_id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v991ae5)) AS asked)
      ))
      ELSE ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = asset_event_id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v991ae5)
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
    END)
  )'),

('asset_link_queue', 19,
'SELECT (SELECT v_links FROM asset_link_v991ae5) AS linked, (SELECT v_links FROM asset_link_v991ae5) AS consumed');
