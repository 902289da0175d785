-- Made from sql/mysql/routines/queue.sql by "npm run migrations". Never edit it.

DELIMITER $$
-- Links a run to its Dag's queued events, and with p_catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue(p_dag_run_id BIGINT, p_catchup BOOLEAN)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but
  -- the result of JSON_UNQUOTE takes on that of the column that it meets.
  DECLARE v_quoted_dag_id TEXT CHARACTER SET utf8mb4;
  DECLARE v_run_after DATETIME(6);
  DECLARE v_found BOOLEAN;
  DECLARE v_message VARCHAR(128) CHARACTER SET utf8mb4;
  DECLARE v_count INTEGER;
  DECLARE v_lower_bound, v_upper_bound DATETIME(6);
  DECLARE v_last_queued_id BIGINT;
  DECLARE v_queued, v_lockable INTEGER;
  DECLARE v_spent_ids JSON;

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  -- BOOLEAN is TINYINT.
  IF p_catchup IS NULL OR p_catchup NOT IN (0, 1) THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: catchup must be true or false';
  END IF;
  -- From Airflow 3.4 a queue row names its event.
  -- Asking information_schema would cost more than a small link does.
  BEGIN
    DECLARE v_present BOOLEAN DEFAULT FALSE;
    DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
    SELECT COUNT(asset_event_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
    IF v_present <> TRUE THEN
      SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003,
        MESSAGE_TEXT = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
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
  SELECT COUNT(*) INTO v_found FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) FOR UPDATE;
  -- Locks the run, and checks that it exists and fits the rule.
  -- The subquery reads the snapshot. A run too new for it is refused, since its bounds would be wrong.
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), JSON_QUOTE(MAX(dag_id)), MAX(run_after)
  INTO v_found, v_quoted_dag_id, v_run_after
  FROM dag_run
  WHERE id = p_dag_run_id AND (SELECT 1 FROM dag_run WHERE id = p_dag_run_id)
  FOR UPDATE;
  IF NOT v_found THEN
    SET v_message = CONCAT('AL001: no Dag run has id ', p_dag_run_id);
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
  END IF;

  -- Subqueries in SET are locking reads, so this sees the latest rows at any isolation level.
  SET v_message = CONCAT('AL004: ', (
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
  ));
  IF v_message IS NOT NULL THEN
    SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
  END IF;
  -- A locking read: a snapshot could miss the links of the caller that held the run before us.
  SELECT COUNT(*) INTO v_count FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id FOR SHARE;
  IF v_count > 0 THEN
    SELECT 0 AS linked, v_count AS consumed;
    LEAVE routine;
  END IF;

  -- As Airflow does, take queued events up to the highest row that nobody else holds.
  BEGIN
    DECLARE CONTINUE HANDLER FOR NOT FOUND SET v_last_queued_id = 0;
    -- Left to choose, MySQL may walk the index on asset_event_id, through the rows of every Dag.
    SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ asset_event_id INTO v_last_queued_id
    FROM asset_dag_run_queue
    WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)
    ORDER BY asset_event_id DESC
    LIMIT 1
    FOR UPDATE SKIP LOCKED;
  END;

  -- In UTC, where no hour repeats. Unlike a saved and restored time_zone, the hint survives KILL QUERY.
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, upper_bound INTO v_lower_bound, v_upper_bound
  FROM (
    -- One row: the rule takes events later than lower_bound and no later than upper_bound.
    SELECT
      -- What has been consumed takes the place of a lower bound.
      -- The least TIMESTAMP. In strict mode, comparing the column with anything earlier fails an INSERT.
      TIMESTAMP '1970-01-01 00:00:01.000000' AS lower_bound,
      -- An asset-gated run's run_after is its schedule's, and says nothing about events.
      COALESCE(
        (SELECT run_after FROM dag_run WHERE id = p_dag_run_id AND run_type = 'asset_triggered'),
        -- The greatest TIMESTAMP. In strict mode, comparing the column with anything later fails an INSERT.
        TIMESTAMP '2038-01-19 03:14:07.999999'
      ) AS upper_bound
  ) AS bounds;

  -- A CALL is not atomic, and this one writes twice.
  SAVEPOINT asset_link_queue;
  BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION
    BEGIN
      BEGIN
        DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
        ROLLBACK TO SAVEPOINT asset_link_queue;
      END;
      RESIGNAL;
    END;

    -- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT p_dag_run_id, selected.id
    FROM (
      -- The queue rule, Airflow 3.4: queued events, and with catchup the Dag's direct and alias events,
      -- that no run of the Dag has consumed. The queue is not filtered by today's schedule.
      SELECT e.id, e.timestamp
      FROM asset_dag_run_queue AS queued
      STRAIGHT_JOIN asset_event AS e ON e.id = queued.asset_event_id
      WHERE queued.target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)
        -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
        AND queued.asset_event_id + 0 <= v_last_queued_id
        AND e.timestamp <= v_upper_bound
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = queued.asset_event_id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
      UNION ALL
      SELECT backlog.id, backlog.timestamp
      FROM (
        -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
        -- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
        -- (id, timestamp) of the events of `asset_ids` between the bounds.
        SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
        FROM (
          -- The assets in the Dag's schedule.
          SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
        ) AS wanted
        -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
        -- for each asset, and that range takes in the bounds.
        STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
        WHERE e.timestamp > TIMESTAMP '1970-01-01 00:00:01.000000' AND e.timestamp <= v_upper_bound
        UNION ALL
        SELECT recent.id, recent.timestamp
        FROM (
          -- (id, timestamp) of the events between the bounds that are on none of `assets`. MySQL steps from
          -- asset to asset by itself, so it needs no recursive query.
          SELECT /*+ NO_MERGE(bounded) NO_DERIVED_CONDITION_PUSHDOWN(bounded) */ bounded.id, bounded.timestamp
          FROM (
            -- A skip scan works on a lone table only, so this is kept apart from the query around it.
            SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id, e.asset_id, e.timestamp
            FROM asset_event AS e
            WHERE e.timestamp > TIMESTAMP '1970-01-01 00:00:01.000000' AND e.timestamp <= v_upper_bound
          ) AS bounded
          WHERE bounded.asset_id NOT IN (
            -- The assets in the Dag's schedule.
            SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
          )
        ) AS recent
        WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          -- A scalar subquery stays a probe. EXISTS could become a join over the alias's whole history.
          AND (
            SELECT 1
            FROM asset_alias_asset_event AS emitted
            WHERE emitted.event_id = recent.id
              AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
            ORDER BY emitted.event_id
            LIMIT 1
          ) IS NOT NULL
      ) AS backlog
      WHERE p_catchup
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = backlog.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
        -- Not already in the first arm.
        AND (
          SELECT 1
          FROM asset_dag_run_queue
          WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = backlog.id AND asset_event_id <= v_last_queued_id
        ) IS NULL
    ) AS selected;
    SET v_count = ROW_COUNT();

    -- DELETE cannot skip locked rows. Usually there are none, and one pass takes this run's rows.
    SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ COUNT(*) INTO v_lockable
    FROM asset_dag_run_queue
    WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)
    FOR UPDATE SKIP LOCKED;
    SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ COUNT(*) INTO v_queued
    FROM asset_dag_run_queue
    WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id);
    IF v_lockable = v_queued THEN
      DELETE /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ FROM asset_dag_run_queue
      WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)
        AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id AND event_id = asset_event_id);
    END IF;

    -- For whatever is left, a DELETE's subqueries would lock the links of other Dags. So a SELECT
    -- chooses the rows, and their ids pass through a variable on the server.
    SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ JSON_ARRAYAGG(asset_event_id) INTO v_spent_ids
    FROM asset_dag_run_queue
    WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = asset_event_id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL)
    FOR UPDATE SKIP LOCKED;

    DELETE /*+ INDEX(queued `PRIMARY`) */ queued
    FROM JSON_TABLE(v_spent_ids, '$[*]' COLUMNS (event_id BIGINT PATH '$')) AS spent
    STRAIGHT_JOIN asset_dag_run_queue AS queued ON queued.asset_event_id = spent.event_id
    WHERE queued.target_dag_id = JSON_UNQUOTE(v_quoted_dag_id);
  END;
  RELEASE SAVEPOINT asset_link_queue;

  SELECT v_count AS linked, v_count AS consumed;
END$$
DELIMITER ;
