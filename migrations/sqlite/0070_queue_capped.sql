-- Made from sql/routines/link/queue_capped.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue_capped';

-- Links a run to the oldest max_events of its Dag's queued events, and with catchup of its backlog. Then sets
-- run_after, and deletes the queue rows that are spent. Airflow 3.4, batched Dags.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_queue_capped', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_queue_capped', 2,
'SELECT ''AL002'' AS error_code, ''AL002: max_events must be an integer'' AS error_message WHERE (:max_events = CAST(:max_events AS INTEGER)) IS NOT TRUE'),

('asset_link_queue_capped', 3,
'SELECT ''AL002'' AS error_code, ''AL002: max_events must be from 1 to 2147483647'' AS error_message WHERE CAST(:max_events AS INTEGER) NOT BETWEEN 1 AND 2147483647'),

('asset_link_queue_capped', 4,
'SELECT ''AL002'' AS error_code, ''AL002: catchup must be true or false'' AS error_message WHERE (:catchup IN (0, 1)) IS NOT TRUE'),

('asset_link_queue_capped', 5,
'SELECT ''AL003'' AS error_code, ''AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule'' AS error_message WHERE EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'') <> TRUE'),

('asset_link_queue_capped', 6,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_queue_capped', 7,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT ((
    SELECT (
      SELECT COALESCE(
        CASE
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
        END,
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
      WHERE run.id = CAST(:dag_run_id AS INTEGER)
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  )) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_queue_capped', 8,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_vecc662 (one INTEGER PRIMARY KEY, v_dag_id, v_run_after, v_links, v_if_1, v_and_one_more, v_settle_replays_has_replays, v_first_waiting)'),

('asset_link_queue_capped', 9,
'REPLACE INTO asset_link_vecc662 (one) VALUES (1)'),

('asset_link_queue_capped', 10,
'UPDATE asset_link_vecc662 SET (v_dag_id, v_run_after) = (SELECT dag_id, run_after FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_queue_capped', 11,
'UPDATE asset_link_vecc662 SET (v_links) = (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_queue_capped', 12,
'UPDATE asset_link_vecc662 SET (v_if_1) = (SELECT ((SELECT v_links FROM asset_link_vecc662) > 0) IS TRUE)'),

('asset_link_queue_capped', 13,
'SELECT answer.*, TRUE AS done FROM (SELECT 0 AS linked, (SELECT v_links FROM asset_link_vecc662) AS consumed, (SELECT asset_event_id AS id
  FROM asset_dag_run_queue
  WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND NOT (CASE
    WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_vecc662))
    THEN ((
      SELECT 1 FROM asset_link_dismissal AS dismissal
      WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
    ) IS NOT NULL)
    ELSE FALSE
  END OR CASE
    WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = (SELECT v_dag_id FROM asset_link_vecc662))
    THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
      WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
    ELSE TRUE
  END AND ((
    SELECT 1
    FROM dagrun_asset_event AS link
    WHERE link.event_id = asset_event_id
      AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_vecc662)
    ORDER BY link.event_id
    LIMIT 1
  ) IS NOT NULL))
  ORDER BY asset_event_id
  LIMIT 1) IS NOT NULL AS more) AS answer WHERE (SELECT v_if_1 FROM asset_link_vecc662)'),

('asset_link_queue_capped', 14,
'UPDATE asset_link_vecc662 SET (v_and_one_more) = (SELECT CAST(:max_events AS INTEGER) + 1)'),

('asset_link_queue_capped', 15,
'UPDATE asset_link_vecc662 SET (v_if_1) = (SELECT (:catchup) IS TRUE)'),

('asset_link_queue_capped', 16,
'INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
SELECT new_row.* FROM (
  SELECT e.asset_id, dag.dag_id, e.timestamp, e.id
  FROM (
    SELECT id
    FROM (
      SELECT DISTINCT unconsumed.id
      FROM (
        SELECT kept.id
        FROM (
          SELECT direct.id
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND :catchup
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
            WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND emitted.event_id BETWEEN span.first_id AND span.last_id
          ) AS aliased
        ) AS kept
        WHERE NOT (kept.id IN (
          SELECT link.event_id
          FROM dag_run AS consumer
          CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
          WHERE consumer.dag_id = (SELECT v_dag_id FROM asset_link_vecc662)
        ))
      ) AS unconsumed
      WHERE :catchup AND NOT (unconsumed.id IN (
        SELECT asset_event_id AS id
        FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
        WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND asset_event_id + 0 <= 9223372036854775807
      ))
        AND NOT CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_vecc662))
          THEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = unconsumed.id) AND dismissal.event_id = unconsumed.id
          ) IS NOT NULL)
          ELSE FALSE
        END
    ) AS backlog
    ORDER BY id
    LIMIT (SELECT v_and_one_more FROM asset_link_vecc662)
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  CROSS JOIN dag
  WHERE dag.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_vecc662)
  ON CONFLICT DO NOTHING'),

('asset_link_queue_capped', 17,
'INSERT INTO dagrun_asset_event (dag_run_id, event_id)
SELECT CAST(:dag_run_id AS INTEGER), selected.id
FROM (
  SELECT e.id, e.timestamp FROM (
    SELECT asset_event_id AS id
    FROM asset_dag_run_queue
    WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND NOT (CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_vecc662))
      THEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
      ) IS NOT NULL)
      ELSE FALSE
    END OR CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = (SELECT v_dag_id FROM asset_link_vecc662))
      THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
      ELSE TRUE
    END AND ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = asset_event_id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_vecc662)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL))
    ORDER BY asset_event_id
    LIMIT CAST(:max_events AS INTEGER)
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
) AS selected'),

('asset_link_queue_capped', 18,
'UPDATE asset_link_vecc662 SET (v_links) = (SELECT changes())'),

('asset_link_queue_capped', 19,
'UPDATE asset_link_vecc662 SET (v_run_after) = (SELECT COALESCE(MAX(e.timestamp), (SELECT v_run_after FROM asset_link_vecc662))
FROM (
  SELECT event_id AS id FROM dagrun_asset_event WHERE unlikely(dag_run_id = CAST(:dag_run_id AS INTEGER))
) AS wanted
CROSS JOIN asset_event AS e ON e.id = wanted.id)'),

('asset_link_queue_capped', 20,
'UPDATE dag_run SET run_after = (SELECT v_run_after FROM asset_link_vecc662) WHERE id = CAST(:dag_run_id AS INTEGER)'),

('asset_link_queue_capped', 21,
'UPDATE asset_link_vecc662 SET (v_settle_replays_has_replays) = (SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE state = ''owed'' AND dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND event_at <= (SELECT v_run_after FROM asset_link_vecc662) AND again_at IS NOT NULL))'),

('asset_link_queue_capped', 22,
'UPDATE asset_link_vecc662 SET (v_if_1) = (SELECT ((SELECT v_settle_replays_has_replays FROM asset_link_vecc662)) IS TRUE)'),

('asset_link_queue_capped', 23,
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
 
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE state = ''owed'' AND dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND event_at <= (SELECT v_run_after FROM asset_link_vecc662) AND again_at IS NOT NULL
    AND ((SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = CAST(:dag_run_id AS INTEGER) AND event_id = asset_link_exception.event_id) IS NOT NULL) LIMIT -(SELECT v_if_1 FROM asset_link_vecc662))'),

('asset_link_queue_capped', 24,
'UPDATE asset_link_vecc662 SET (v_first_waiting) = (SELECT (SELECT asset_event_id AS id
FROM asset_dag_run_queue
WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND NOT (CASE
  WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_vecc662))
  THEN ((
    SELECT 1 FROM asset_link_dismissal AS dismissal
    WHERE dismissal.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND dismissal.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
  ) IS NOT NULL)
  ELSE FALSE
END OR CASE
  WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = ''owed'' AND noted.dag_id = (SELECT v_dag_id FROM asset_link_vecc662))
  THEN NOT ((SELECT state = ''owed'' AND again_at IS NOT NULL FROM asset_link_exception AS noted
    WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND noted.event_at = +(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
  ELSE TRUE
END AND ((
  SELECT 1
  FROM dagrun_asset_event AS link
  WHERE link.event_id = asset_event_id
    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_vecc662)
  ORDER BY link.event_id
  LIMIT 1
) IS NOT NULL))
ORDER BY asset_event_id
LIMIT 1))'),

('asset_link_queue_capped', 25,
'DELETE FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_vecc662) AND asset_event_id < COALESCE((SELECT v_first_waiting FROM asset_link_vecc662), 9223372036854775807)'),

('asset_link_queue_capped', 26,
'SELECT (SELECT v_links FROM asset_link_vecc662) AS linked, (SELECT v_links FROM asset_link_vecc662) AS consumed, (SELECT v_first_waiting FROM asset_link_vecc662) IS NOT NULL AS more');
