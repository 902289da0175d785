-- Made from sql/routines/read/queue_run_after.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_run_after() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_queue_run_after$$
CREATE PROCEDURE asset_link_queue_run_after(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_catchup BOOLEAN
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_last_queued_id BIGINT;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF (p_catchup IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: catchup must be true or false';
  END IF;

  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but the result of JSON_UNQUOTE takes
  -- on that of the column that it meets. `name` is looked up, since a caller's text may have characters that Airflow's columns cannot.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id));

  routine: BEGIN
    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
      IF v_present <> TRUE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
      END IF;
    END;
    SET v_last_queued_id = 9223372036854775807;
    BEGIN
      DECLARE EXIT HANDLER FOR 1142, 1792 BEGIN END; -- No right to lock, a read-only transaction.
      -- As Airflow does, take queued events up to the highest row that nobody else holds.
      BEGIN
        DECLARE CONTINUE HANDLER FOR NOT FOUND SET v_last_queued_id = 0;
        -- Left to choose, MySQL may walk the index on asset_event_id, through the rows of every Dag.
        SELECT /*+ SET_VAR(time_zone = '+00:00') INDEX(asset_dag_run_queue `PRIMARY`) */ asset_event_id INTO v_last_queued_id
        FROM asset_dag_run_queue
        WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)
        ORDER BY asset_event_id DESC
        LIMIT 1
        FOR UPDATE SKIP LOCKED;
      END;
    END;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ DATE_FORMAT(MAX(latest.timestamp), '%Y-%m-%d %H:%i:%s.%f+00:00') AS run_after, MAX(latest.id) AS event_id
    FROM (
      SELECT candidate.id, candidate.timestamp
      FROM (
        SELECT e.id, e.timestamp, 0 AS from_backlog
        FROM (
          SELECT asset_event_id AS id
          FROM asset_dag_run_queue
          -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
          WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id + 0 <= v_last_queued_id
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE e.timestamp <= TIMESTAMP '2038-01-19 03:14:07.999999' AND NOT (CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          THEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = e.id) AND dismissal.event_id = e.id
          ) IS NOT NULL)
          ELSE FALSE
        END OR CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = e.id) AND noted.event_id = e.id) IS TRUE)
          ELSE TRUE
        END AND CASE
          WHEN CASE INTERVAL((
            (SELECT COUNT(*) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS asked) + 17 * (
              SELECT COUNT(*)
              FROM (
                SELECT 1 AS one
                FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS asked
                STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = asked.id
                WHERE asked.id % 17 = 0
                LIMIT 1200
              ) AS sampled
            )
          ), 200, 2000, 20000)
            WHEN 0 THEN FALSE
            WHEN 1 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 150) IS NULL
            WHEN 2 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1500) IS NULL
            ELSE (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 15000) IS NULL
          END AND e.id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS asked)
          THEN (e.id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT /*+ INDEX(link `PRIMARY`) NO_BNL(link) */ link.event_id
              FROM dag_run AS consumer
              -- Joined by a range, for the reason given in `asset_events`.
              STRAIGHT_JOIN dagrun_asset_event AS link ON link.dag_run_id >= consumer.id AND link.dag_run_id <= consumer.id
              WHERE consumer.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND link.event_id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS asked)
            ) AS members (id)
          ))
          ELSE ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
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
                SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                FROM (
                  SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND p_catchup
                ) AS wanted
                -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                -- for each asset, and that range takes in the bounds.
                STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                WHERE e.timestamp > TIMESTAMP '1970-01-01 00:00:01.000000' AND e.timestamp <= TIMESTAMP '2038-01-19 03:14:07.999999'
              ) AS direct
              UNION ALL
              SELECT aliased.id
              FROM (
                SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
                FROM (
                  -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
                  SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
                  FROM (
                    SELECT 0 AS first_id, 9223372036854775807 AS last_id WHERE p_catchup
                  ) AS span
                  STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
                  STRAIGHT_JOIN asset_alias_asset_event AS emitted
                    ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
                  WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
                ) AS reached
              ) AS aliased
            ) AS kept
            WHERE NOT (kept.id IN (
              SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                SELECT /*+ INDEX(link `PRIMARY`) NO_BNL(link) */ link.event_id
                FROM dag_run AS consumer
                STRAIGHT_JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
                WHERE consumer.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              ) AS members (id)
            ))
          ) AS unconsumed
          WHERE p_catchup AND NOT (unconsumed.id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT asset_event_id AS id
              FROM asset_dag_run_queue
              -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
              WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id + 0 <= v_last_queued_id
            ) AS members (id)
          ))
            AND NOT CASE
              WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
              THEN ((
                SELECT 1 FROM asset_link_dismissal AS dismissal
                WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = unconsumed.id) AND dismissal.event_id = unconsumed.id
              ) IS NOT NULL)
              ELSE FALSE
            END
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE e.timestamp <= TIMESTAMP '2038-01-19 03:14:07.999999'
      ) AS candidate
      ORDER BY candidate.timestamp DESC, candidate.id DESC
      LIMIT 1
    ) AS latest;
  END;
END$$
DELIMITER ;
