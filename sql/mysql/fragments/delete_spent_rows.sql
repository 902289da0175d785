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
END IF;

-- For whatever is left, a DELETE's subqueries would lock the links of other Dags. So a SELECT
-- chooses the rows, and their ids pass through a variable on the server.
SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ JSON_ARRAYAGG(asset_event_id) INTO v_spent_ids
FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id}} AND {{> rules/queue/spent}}
FOR UPDATE SKIP LOCKED;

DELETE /*+ INDEX(queued `PRIMARY`) */ queued
FROM JSON_TABLE(v_spent_ids, '$[*]' COLUMNS (event_id BIGINT PATH '$')) AS spent
STRAIGHT_JOIN asset_dag_run_queue AS queued ON queued.asset_event_id = spent.event_id
WHERE queued.target_dag_id = {{dag_id}};
