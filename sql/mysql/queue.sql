-- How MySQL locks and clears the queue of Airflow 3.4.

-- name: lock_last_queued(dag_id, into)
-- As Airflow does, take queued events up to the highest row that nobody else holds.
BEGIN
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET {{into}} = 0;
  -- Left to choose, MySQL may walk the index on asset_event_id, through the rows of every Dag.
  SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ asset_event_id INTO {{into}}
  FROM asset_dag_run_queue
  WHERE target_dag_id = {{dag_id}}
  ORDER BY asset_event_id DESC
  LIMIT 1
  FOR UPDATE SKIP LOCKED;
END;

-- name: try_last_queued(dag_id, into)
SET {{into}} = {{spelling.highest_id()}};
BEGIN
  DECLARE EXIT HANDLER FOR 1142, 1792 BEGIN END; -- No right to lock, a read-only transaction.
  {{lock_last_queued(dag_id, into)}}
END;

-- name: last_queued(variable)
{{variable}}

-- name: by_catchup(catchup, in_any_case, without_catchup)
-- MySQL would take longer to plan the search for a backlog than to read a short queue.
IF {{catchup}} THEN
  {{in_any_case}}
ELSE
  {{without_catchup}}
END IF;

-- name: return_either_sample(if, of_long_queue, of_short_queue)
BEGIN
  DECLARE v_is_long BOOLEAN;
  -- In the IF itself, this would be a locking read.
  SELECT {{if}} INTO v_is_long;
  IF v_is_long THEN
    RETURN {{of_long_queue}};
  END IF;
  RETURN {{of_short_queue}};
END;

-- name: delete_spent_rows(dag_id, dag_run_id, links_from_queue, is_spent)
BEGIN
  DECLARE v_queued, v_lockable BIGINT;
  DECLARE v_spent_ids LONGTEXT CHARACTER SET utf8mb4;
  -- DELETE cannot skip locked rows. Usually there are none, and one pass takes this run's rows.
  SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ COUNT(*) INTO v_lockable
  FROM asset_dag_run_queue
  WHERE target_dag_id = {{dag_id}}
  FOR UPDATE SKIP LOCKED;
  SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ COUNT(*) INTO v_queued
  FROM asset_dag_run_queue
  WHERE target_dag_id = {{dag_id}};
  IF v_lockable = v_queued THEN
    DELETE /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ FROM asset_dag_run_queue
    WHERE target_dag_id = {{dag_id}}
      AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = {{dag_run_id}} AND event_id = asset_event_id);
    SET v_lockable = v_lockable - ROW_COUNT();
  END IF;

  -- For whatever is left, a DELETE's subqueries would lock the links of other Dags. So a SELECT
  -- chooses the rows, and their ids pass through a variable on the server.
  IF v_lockable <> 0 THEN
    SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ JSON_ARRAYAGG(asset_event_id) INTO v_spent_ids
    FROM asset_dag_run_queue
    WHERE target_dag_id = {{dag_id}} AND {{is_spent}}
    FOR UPDATE SKIP LOCKED;

    {{delete_listed_rows(dag_id, ids="v_spent_ids")}}
  END IF;
END;

-- name: delete_rows_before(dag_id, event_id, is_waiting)
BEGIN
  DECLARE v_spent_ids LONGTEXT CHARACTER SET utf8mb4;
  -- Each row is asked, since one with a lower id may have committed meanwhile.
  SELECT JSON_ARRAYAGG(asset_event_id) INTO v_spent_ids
  FROM asset_dag_run_queue FORCE INDEX (PRIMARY)
  WHERE target_dag_id = {{dag_id}} AND asset_event_id < {{event_id}} AND NOT {{is_waiting}}
  FOR UPDATE SKIP LOCKED;
  {{delete_listed_rows(dag_id, ids="v_spent_ids")}}
END;

-- name: delete_listed_rows(dag_id, ids)
DELETE /*+ INDEX(queued `PRIMARY`) */ queued
FROM JSON_TABLE({{ids}}, '$[*]' COLUMNS (event_id BIGINT PATH '$')) AS spent
STRAIGHT_JOIN asset_dag_run_queue AS queued ON queued.asset_event_id = spent.event_id
WHERE queued.target_dag_id = {{dag_id}};
