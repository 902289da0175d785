-- Made from sql/mysql/routines/queue_run_after.sql by "npm run migrations". Never edit it.

DELIMITER $$
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_run_after(p_dag_id TEXT CHARACTER SET utf8mb4, p_catchup BOOLEAN)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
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

  -- JSON_UNQUOTE's result, unlike a variable, takes on the collation of the column that it meets.
  SELECT /*+ SET_VAR(time_zone = '+00:00') */
    DATE_FORMAT(MAX(latest.timestamp), '%Y-%m-%d %H:%i:%s.%f+00:00') AS run_after,
    MAX(latest.id) AS event_id
  FROM (
    -- The latest candidate, whoever holds its queue row.
    SELECT candidate.id, candidate.timestamp
    FROM (
      -- The queue rule, Airflow 3.4: queued events, and with catchup the Dag's direct and alias events,
      -- that no run of the Dag has consumed. The queue is not filtered by today's schedule.
      SELECT e.id, e.timestamp
      FROM asset_dag_run_queue AS queued
      STRAIGHT_JOIN asset_event AS e ON e.id = queued.asset_event_id
      WHERE queued.target_dag_id = (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)))
        -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
        AND queued.asset_event_id + 0 <= 9223372036854775807
        AND e.timestamp <= TIMESTAMP '2038-01-19 03:14:07.999999'
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = queued.asset_event_id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)))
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
          SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)))
        ) AS wanted
        -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
        -- for each asset, and that range takes in the bounds.
        STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
        WHERE e.timestamp > TIMESTAMP '1970-01-01 00:00:01.000000' AND e.timestamp <= TIMESTAMP '2038-01-19 03:14:07.999999'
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
            WHERE e.timestamp > TIMESTAMP '1970-01-01 00:00:01.000000' AND e.timestamp <= TIMESTAMP '2038-01-19 03:14:07.999999'
          ) AS bounded
          WHERE bounded.asset_id NOT IN (
            -- The assets in the Dag's schedule.
            SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)))
          )
        ) AS recent
        WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))))
          -- A scalar subquery stays a probe. EXISTS could become a join over the alias's whole history.
          AND (
            SELECT 1
            FROM asset_alias_asset_event AS emitted
            WHERE emitted.event_id = recent.id
              AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))))
            ORDER BY emitted.event_id
            LIMIT 1
          ) IS NOT NULL
      ) AS backlog
      WHERE p_catchup
        AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = backlog.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)))
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
        -- Not already in the first arm.
        AND (
          SELECT 1
          FROM asset_dag_run_queue
          WHERE target_dag_id = (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))) AND asset_event_id = backlog.id AND asset_event_id <= 9223372036854775807
        ) IS NULL
    ) AS candidate
    ORDER BY candidate.timestamp DESC, candidate.id DESC
    LIMIT 1
  ) AS latest;
END$$
DELIMITER ;
