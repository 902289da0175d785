-- name: routine()
-- Links a run to its Dag's queued events, and with p_catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue(p_dag_run_id BIGINT, p_catchup BOOLEAN)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{guards.variables()}}
  DECLARE v_upper_bound DATETIME(6);
  DECLARE v_last_queued_id BIGINT;
  DECLARE v_queued, v_lockable INTEGER;
  DECLARE v_spent_ids JSON;

  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{rules/queue.require_schema()}}
  {{guards.require_transaction()}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/queue.misfit())}}
  {{guards.stop_if_linked()}}

  {{lock_last_queued(dag_id=guards.dag_id())}}

  SELECT /*+ SET_VAR(time_zone = '+00:00') */ {{rules/queue.upper_bound(dag_run_id="p_dag_run_id")}}
  INTO v_upper_bound;

  -- A CALL is not atomic, and this one writes twice.
  SAVEPOINT asset_link_queue;
  BEGIN
    {{guards.undo_on_error(savepoint="asset_link_queue")}}

    -- MySQL would take longer to plan the search for a backlog than to link a short queue.
    IF p_catchup THEN
      {{scans.insert_links(events=rules/queue.events(
        dag_id=guards.dag_id(), catchup="p_catchup", last_queued_id="v_last_queued_id", upper_bound="v_upper_bound"))}}
    ELSE
      {{scans.insert_links(events=rules/queue.queued_events(
        dag_id=guards.dag_id(), last_queued_id="v_last_queued_id", upper_bound="v_upper_bound"))}}
    END IF;

    {{delete_spent_rows(dag_id=guards.dag_id())}}
  END;
  RELEASE SAVEPOINT asset_link_queue;

  SELECT v_count AS linked, v_count AS consumed;
END

-- name: lock_last_queued(dag_id)
-- As Airflow does, take queued events up to the highest row that nobody else holds.
BEGIN
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET v_last_queued_id = 0;
  -- Left to choose, MySQL may walk the index on asset_event_id, through the rows of every Dag.
  SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ asset_event_id INTO v_last_queued_id
  FROM asset_dag_run_queue
  WHERE target_dag_id = {{dag_id}}
  ORDER BY asset_event_id DESC
  LIMIT 1
  FOR UPDATE SKIP LOCKED;
END;

-- name: delete_spent_rows(dag_id)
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
    AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id AND event_id = asset_event_id);
  SET v_lockable = v_lockable - ROW_COUNT();
END IF;

-- For whatever is left, a DELETE's subqueries would lock the links of other Dags. So a SELECT
-- chooses the rows, and their ids pass through a variable on the server.
IF v_lockable <> 0 THEN
  SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ JSON_ARRAYAGG(asset_event_id) INTO v_spent_ids
  FROM asset_dag_run_queue
  WHERE target_dag_id = {{dag_id}} AND {{rules/queue.spent(dag_id, event_id="asset_event_id")}}
  FOR UPDATE SKIP LOCKED;

  {{delete_listed_rows(dag_id)}}
END IF;

-- name: delete_listed_rows(dag_id)
DELETE /*+ INDEX(queued `PRIMARY`) */ queued
FROM JSON_TABLE(v_spent_ids, '$[*]' COLUMNS (event_id BIGINT PATH '$')) AS spent
STRAIGHT_JOIN asset_dag_run_queue AS queued ON queued.asset_event_id = spent.event_id
WHERE queued.target_dag_id = {{dag_id}};
