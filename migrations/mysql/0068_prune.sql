-- Made from sql/routines/maintain/prune.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_prune() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_prune$$
CREATE PROCEDURE asset_link_prune(
  p_after_dag_id LONGTEXT CHARACTER SET utf8mb4
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_dag_id LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_page_end LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_rows LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_lowest_id BIGINT;
  DECLARE v_until DATETIME(6);
  DECLARE v_dag_is_gone BOOLEAN;
  DECLARE v_has_rows_left BOOLEAN;

  IF p_after_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: after_dag_id must be text';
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

    -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
    -- sign of a transaction that a procedure can see.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
        SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
      SAVEPOINT asset_link_probe;
      RELEASE SAVEPOINT asset_link_probe;
    END;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(MIN(id), 0) FROM asset_event INTO v_lowest_id;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ MIN(first_outlived), MIN(page_end)
    FROM (
      SELECT MIN(CASE WHEN FALSE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(kept.dag_id))) IS NULL
        THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
        ELSE FALSE
      END THEN dag_id END) AS first_outlived,
        CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
      FROM (SELECT dag_id FROM asset_link_mark WHERE dag_id > p_after_dag_id ORDER BY dag_id LIMIT 500) AS kept
      UNION ALL
      SELECT MIN(CASE WHEN ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(kept.dag_id))) IS NULL
        THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
        ELSE FALSE
      END THEN dag_id END) AS first_outlived,
        CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
      FROM (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id > p_after_dag_id ORDER BY dag_id, event_at, event_id LIMIT 500) AS kept
      UNION ALL
      SELECT MIN(CASE WHEN ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(kept.dag_id))) IS NULL
        THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
        ELSE FALSE
      END THEN dag_id END) AS first_outlived,
        CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
      FROM (SELECT dag_id, event_at, event_id FROM asset_link_dismissal WHERE dag_id > p_after_dag_id ORDER BY dag_id, event_at, event_id LIMIT 500) AS kept
      UNION ALL
      SELECT MIN(CASE WHEN last_event_id < v_lowest_id OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(kept.dag_id))) IS NULL
        THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
        ELSE FALSE
      END THEN dag_id END) AS first_outlived,
        CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
      FROM (SELECT dag_id, last_event_id FROM asset_link_failed_run WHERE dag_id > p_after_dag_id ORDER BY dag_id, run_id LIMIT 500) AS kept
      UNION ALL
      SELECT MIN(CASE WHEN last_id < v_lowest_id OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(kept.dag_id))) IS NULL
        THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
        ELSE FALSE
      END THEN dag_id END) AS first_outlived,
        CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
      FROM (SELECT dag_id, last_id FROM asset_link_pause WHERE dag_id > p_after_dag_id ORDER BY dag_id, after_at LIMIT 500) AS kept
      UNION ALL
      SELECT MIN(CASE WHEN last_id < v_lowest_id OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(kept.dag_id))) IS NULL
        THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
        ELSE FALSE
      END THEN dag_id END) AS first_outlived,
        CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
      FROM (SELECT dag_id, last_id FROM asset_link_seen_pause WHERE dag_id > p_after_dag_id ORDER BY dag_id, first_id LIMIT 500) AS kept
      UNION ALL
      SELECT MIN(CASE WHEN event_id < v_lowest_id OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(kept.dag_id))) IS NULL
        THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
        ELSE FALSE
      END THEN dag_id END) AS first_outlived,
        CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
      FROM (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id > p_after_dag_id ORDER BY dag_id, event_id LIMIT 500) AS kept
    ) AS pages
    INTO v_dag_id, v_page_end;

    IF v_dag_id IS NOT NULL THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = JSON_UNQUOTE(JSON_QUOTE(v_dag_id))) IS NULL
        THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = v_dag_id) IS NOT TRUE
        ELSE FALSE
      END INTO v_dag_is_gone;
      -- In two steps, since on MySQL a DELETE would lock the events that it asks about.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(CONCAT(DATE_FORMAT(event_at, '%Y-%m-%dT%H:%i:%s.%fZ'), event_id)) AS CHAR CHARACTER SET utf8mb4), '[]'), MAX(event_at)
      FROM (SELECT event_at, event_id FROM asset_link_exception WHERE dag_id = v_dag_id ORDER BY event_at, event_id LIMIT 500) AS kept
      WHERE v_dag_is_gone OR ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE
      INTO v_rows, v_until;
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id = v_dag_id AND event_at <= v_until AND JSON_CONTAINS(v_rows, JSON_QUOTE(CONCAT(DATE_FORMAT(event_at, '%Y-%m-%dT%H:%i:%s.%fZ'), event_id))) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_exception AS doomed FORCE INDEX (PRIMARY) USING (dag_id, event_at, event_id);
      -- In two steps, since on MySQL a DELETE would lock the events that it asks about.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(CONCAT(DATE_FORMAT(event_at, '%Y-%m-%dT%H:%i:%s.%fZ'), event_id)) AS CHAR CHARACTER SET utf8mb4), '[]'), MAX(event_at)
      FROM (SELECT event_at, event_id FROM asset_link_dismissal WHERE dag_id = v_dag_id ORDER BY event_at, event_id LIMIT 500) AS kept
      WHERE v_dag_is_gone OR ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE
      INTO v_rows, v_until;
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, event_at, event_id FROM asset_link_dismissal WHERE dag_id = v_dag_id AND event_at <= v_until AND JSON_CONTAINS(v_rows, JSON_QUOTE(CONCAT(DATE_FORMAT(event_at, '%Y-%m-%dT%H:%i:%s.%fZ'), event_id))) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_dismissal AS doomed FORCE INDEX (PRIMARY) USING (dag_id, event_at, event_id);
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, run_id FROM asset_link_failed_run WHERE dag_id = v_dag_id AND (v_dag_is_gone OR last_event_id < v_lowest_id) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_failed_run AS doomed FORCE INDEX (PRIMARY) USING (dag_id, run_id);
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id = v_dag_id AND (v_dag_is_gone OR event_id < v_lowest_id) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_unqueued AS doomed FORCE INDEX (PRIMARY) USING (dag_id, event_id);
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, after_at FROM asset_link_pause WHERE dag_id = v_dag_id AND (v_dag_is_gone OR last_id < v_lowest_id) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_pause AS doomed FORCE INDEX (PRIMARY) USING (dag_id, after_at);
      -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
      DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
      FROM (SELECT dag_id, first_id FROM asset_link_seen_pause WHERE dag_id = v_dag_id AND (v_dag_is_gone OR last_id < v_lowest_id) FOR UPDATE SKIP LOCKED) AS unlocked
      STRAIGHT_JOIN asset_link_seen_pause AS doomed FORCE INDEX (PRIMARY) USING (dag_id, first_id);
      -- The mark goes last. If the Dag is made again meanwhile, it shows whose the other rows are.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ EXISTS (SELECT 1 FROM asset_link_exception WHERE dag_id = v_dag_id) INTO v_has_rows_left;
      IF v_dag_is_gone AND NOT v_has_rows_left THEN
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
        FROM (SELECT dag_id FROM asset_link_mark WHERE dag_id = v_dag_id FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_mark AS doomed FORCE INDEX (PRIMARY) USING (dag_id);
      END IF;
    END IF;
    SELECT CASE WHEN v_dag_id IS NULL THEN COALESCE(v_page_end, '') ELSE p_after_dag_id END AS next_dag_id, v_dag_id IS NOT NULL AS more;
  END;
  RELEASE SAVEPOINT asset_link_call;
END$$
DELIMITER ;
