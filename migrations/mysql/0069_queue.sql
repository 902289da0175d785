-- Made from sql/routines/link/queue.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_queue() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_queue$$
CREATE PROCEDURE asset_link_queue(
  p_dag_run_id BIGINT,
  p_catchup BOOLEAN
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_run_after DATETIME(6);
  DECLARE v_upper_bound DATETIME(6);
  DECLARE v_links BIGINT;
  DECLARE v_last_queued_id BIGINT;
  DECLARE v_settle_replays_has_replays BOOLEAN;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF (p_catchup IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: catchup must be true or false';
  END IF;

  -- A CALL is not atomic, so a `body` that writes more than once is undone by hand.
  SAVEPOINT asset_link_call;
  routine: BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION
    BEGIN
      BEGIN
        DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
        ROLLBACK TO SAVEPOINT asset_link_call;
      END;
      RESIGNAL;
    END;

    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
      IF v_present <> TRUE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
      END IF;
    END;
    -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
    -- sign of a transaction that a procedure can see.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
        SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
      SAVEPOINT asset_link_probe;
      RELEASE SAVEPOINT asset_link_probe;
    END;
    -- The Dag before the run, as the scheduler does.
    BEGIN
      DECLARE v_found BOOLEAN;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) INTO v_found FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) FOR UPDATE;
    END;
    -- Locks the run, refuses it if it is missing or there is a `misfit`, and counts the links that it has already.
    BEGIN
      DECLARE v_found BOOLEAN;
      DECLARE v_message TEXT CHARACTER SET utf8mb4;
      -- The subquery reads the snapshot. A run too new for it is refused, since its bounds would be wrong.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), MAX(dag_id), MAX(run_after) INTO v_found, v_quoted_dag_id, v_run_after
      FROM dag_run
      WHERE id = p_dag_run_id AND (SELECT 1 FROM dag_run WHERE id = p_dag_run_id)
      FOR UPDATE;
      SET v_quoted_dag_id = JSON_QUOTE(v_quoted_dag_id);
      IF NOT v_found THEN
        SET v_message = CONCAT('AL001: no Dag run has id ', p_dag_run_id);
        SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
      END IF;

      -- Subqueries in SET are locking reads, so this sees the latest rows at any isolation level.
      SET v_message = CONCAT('AL004: ', ((
      SELECT (
        SELECT CASE
          WHEN run.run_type <> 'asset_triggered' AND NOT (
            run.run_type = 'scheduled'
            AND EXISTS (SELECT 1 FROM dag WHERE dag_id = run.dag_id AND timetable_asset_gated)
          ) THEN 'the run is neither asset-triggered nor asset-gated'
          WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
          ELSE CASE
            WHEN run.start_date IS NOT NULL
              AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
            THEN 'the run started with no events, and would take those of the next run'
          END
        END
        FROM dag_run AS run
        WHERE run.id = p_dag_run_id
      )
      FROM (SELECT NULL AS partition_key) AS before_3_2
    )));
      IF v_message IS NOT NULL THEN
        SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
      END IF;
    END;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id FOR SHARE INTO v_links;
    IF v_links > 0 THEN
      SELECT 0 AS linked, v_links AS consumed;
      LEAVE routine;
    END IF;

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
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(
      (SELECT run_after FROM dag_run WHERE id = p_dag_run_id AND run_type = 'asset_triggered'),
      TIMESTAMP '2038-01-19 03:14:07.999999'
    ) INTO v_upper_bound;
    -- MySQL would take longer to plan the search for a backlog than to read a short queue.
    IF p_catchup THEN
      -- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
      SELECT p_dag_run_id, selected.id
      FROM (
        SELECT e.id, e.timestamp, 0 AS from_backlog
        FROM (
          SELECT asset_event_id AS id
          FROM asset_dag_run_queue
          -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
          WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id + 0 <= v_last_queued_id
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE e.timestamp <= v_upper_bound AND NOT (CASE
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
        WHERE e.timestamp <= v_upper_bound
      ) AS selected;
      SET v_links = ROW_COUNT();
    ELSE
      -- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
      SELECT p_dag_run_id, selected.id
      FROM (
        SELECT e.id, e.timestamp, 0 AS from_backlog
        FROM (
          SELECT asset_event_id AS id
          FROM asset_dag_run_queue
          -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
          WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id + 0 <= v_last_queued_id
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE e.timestamp <= v_upper_bound AND NOT (CASE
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
      ) AS selected;
      SET v_links = ROW_COUNT();
    END IF;

    -- What was asked for again, and this run has, is spent from now on.
    -- It is asked first, since on MySQL the UPDATE would wait for a row that a sweep has yet to commit.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ EXISTS (SELECT 1 FROM asset_link_exception WHERE state = 'owed' AND dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at <= v_upper_bound AND again_at IS NOT NULL)
    INTO v_settle_replays_has_replays;
    IF v_settle_replays_has_replays THEN
      UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_exception SET state = 'replayed', dag_run_id = p_dag_run_id,
        again_at = CASE WHEN again_at > (
          SELECT CASE
            WHEN UTC_TIMESTAMP(6) NOT BETWEEN queued_at AND queued_at - INTERVAL (-10) SECOND THEN queued_at
            ELSE UTC_TIMESTAMP(6)
          END
          FROM dag_run WHERE id = p_dag_run_id
        ) THEN (
          SELECT CASE
            WHEN UTC_TIMESTAMP(6) NOT BETWEEN queued_at AND queued_at - INTERVAL (-10) SECOND THEN queued_at
            ELSE UTC_TIMESTAMP(6)
          END
          FROM dag_run WHERE id = p_dag_run_id
        ) ELSE again_at END
      WHERE state = 'owed' AND dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND event_at <= v_upper_bound AND again_at IS NOT NULL
        AND ((SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id AND event_id = asset_link_exception.event_id) IS NOT NULL);
    END IF;
    BEGIN
      DECLARE v_queued, v_lockable BIGINT;
      DECLARE v_spent_ids LONGTEXT CHARACTER SET utf8mb4;
      -- DELETE cannot skip locked rows. Usually there are none, and one pass takes this run's rows.
      SELECT /*+ SET_VAR(time_zone = '+00:00') INDEX(asset_dag_run_queue `PRIMARY`) */ COUNT(*) INTO v_lockable
      FROM asset_dag_run_queue
      WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      FOR UPDATE SKIP LOCKED;
      SELECT /*+ SET_VAR(time_zone = '+00:00') INDEX(asset_dag_run_queue `PRIMARY`) */ COUNT(*) INTO v_queued
      FROM asset_dag_run_queue
      WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id);
      IF v_lockable = v_queued THEN
        DELETE /*+ SET_VAR(time_zone = '+00:00') INDEX(asset_dag_run_queue `PRIMARY`) */ FROM asset_dag_run_queue
        WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)
          AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id AND event_id = asset_event_id);
        SET v_lockable = v_lockable - ROW_COUNT();
      END IF;

      -- For whatever is left, a DELETE's subqueries would lock the links of other Dags. So a SELECT
      -- chooses the rows, and their ids pass through a variable on the server.
      IF v_lockable <> 0 THEN
        SELECT /*+ SET_VAR(time_zone = '+00:00') INDEX(asset_dag_run_queue `PRIMARY`) */ JSON_ARRAYAGG(asset_event_id) INTO v_spent_ids
        FROM asset_dag_run_queue
        WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          THEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
          ) IS NOT NULL)
          ELSE FALSE
        END OR CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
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
          END AND asset_event_id >= (SELECT MIN(asked.id) FROM (SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS asked)
          THEN (asset_event_id IN (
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
            WHERE link.event_id = asset_event_id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL)
        END)
        FOR UPDATE SKIP LOCKED;

        DELETE /*+ SET_VAR(time_zone = '+00:00') INDEX(queued `PRIMARY`) */ queued
        FROM JSON_TABLE(v_spent_ids, '$[*]' COLUMNS (event_id BIGINT PATH '$')) AS spent
        STRAIGHT_JOIN asset_dag_run_queue AS queued ON queued.asset_event_id = spent.event_id
        WHERE queued.target_dag_id = JSON_UNQUOTE(v_quoted_dag_id);
      END IF;
    END;
    SELECT v_links AS linked, v_links AS consumed;
  END;
  RELEASE SAVEPOINT asset_link_call;
END$$
DELIMITER ;
