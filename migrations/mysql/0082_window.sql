-- Made from sql/routines/link/window.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_window() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_window$$
CREATE PROCEDURE asset_link_window(
  p_dag_run_id BIGINT,
  p_include_backlog BOOLEAN
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_run_after DATETIME(6);
  DECLARE v_lower_bound DATETIME(6);
  DECLARE v_upper_bound DATETIME(6);
  DECLARE v_links BIGINT;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF (p_include_backlog IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: include_backlog must be true or false';
  END IF;

  routine: BEGIN
    -- Every column that these rules read is still there in 3.4, so only this stops them giving a wrong answer.
    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
      IF v_present <> TRUE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
      END IF;
    END;
    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
      IF v_present <> FALSE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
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
            WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
            WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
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

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, upper_bound
    FROM (
      SELECT
        -- The first-run floor counts direct references only, and a previous run replaces it even when that run is the older of the two.
        COALESCE(
          CASE
            WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1000) IS NULL
            -- A Dag with few runs: read them all.
            THEN (
              SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
              FROM dag_run
              WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
            )
            -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
            ELSE (
              SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
              FROM dag_run
              WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
              ORDER BY run_after DESC
              LIMIT 1
            )
          END,
          CASE WHEN NOT p_include_backlog THEN
            (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          END,
          TIMESTAMP '1970-01-01 00:00:01.000000'
        ) AS lower_bound,
        -- Airflow sets run_after to the end of the window.
        v_run_after AS upper_bound
    ) AS bounds
    INTO v_lower_bound, v_upper_bound;
    -- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT p_dag_run_id, selected.id
    FROM (
      SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
      FROM (
        SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      ) AS wanted
      -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
      -- for each asset, and that range takes in the bounds.
      STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
      WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
      UNION ALL
      SELECT e.id, e.timestamp
      FROM (
        SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
        FROM (
          -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
          SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
          FROM (
            WITH glance AS (
              SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) = 50000 AS cut_short
              FROM (
                SELECT /*+ NO_MERGE(skipping) NO_DERIVED_CONDITION_PUSHDOWN(skipping) */ skipping.id
                FROM (
                  -- A skip scan works on a lone table only, so this is kept apart from the query around it.
                  SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id
                  FROM asset_event AS e
                  WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
                  LIMIT 50000
                ) AS skipping
                WHERE ((
                  SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                  FROM dag_schedule_asset_alias_reference AS reference
                  STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                  WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  LIMIT 1 OFFSET 200
                ) IS NOT NULL)
              ) AS bounded
            ),
            whole_window AS (
              SELECT MIN(id) AS first_id, MAX(id) AS last_id
              FROM (
                SELECT /*+ NO_MERGE(skipping) NO_DERIVED_CONDITION_PUSHDOWN(skipping) */ skipping.id
                FROM (
                  -- A skip scan works on a lone table only, so this is kept apart from the query around it.
                  SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id
                  FROM asset_event AS e
                  WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
                  LIMIT 9223372036854775807
                ) AS skipping
                WHERE (SELECT CASE WHEN cut_short THEN ((
                  SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                  FROM dag_schedule_asset_alias_reference AS reference
                  STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                  WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  LIMIT 1 OFFSET 20000
                ) IS NOT NULL) END FROM glance)
              ) AS bounded
            )
            SELECT
              COALESCE(CASE WHEN cut_short THEN whole_window.first_id ELSE glance.first_id END, 0) AS first_id,
              CASE
                WHEN cut_short THEN COALESCE(whole_window.last_id, 9223372036854775807)
                WHEN glance.last_id IS NOT NULL THEN glance.last_id
                WHEN NOT ((
                  SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                  FROM dag_schedule_asset_alias_reference AS reference
                  STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                  WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  LIMIT 1 OFFSET 200
                ) IS NOT NULL) THEN 9223372036854775807
              END AS last_id
            FROM glance CROSS JOIN whole_window
          ) AS span
          STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
          STRAIGHT_JOIN asset_alias_asset_event AS emitted
            ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
          WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
        ) AS reached
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
        AND e.asset_id NOT IN (
          SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
        )
    ) AS selected;
    SET v_links = ROW_COUNT();
    SELECT v_links AS linked, v_links AS consumed;
  END;
END$$
DELIMITER ;
