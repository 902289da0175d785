-- name: routine()
-- Links a run to its Dag's queued events, and with :catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
{{guards.require_id(argument="dag_run_id")}}
{{guards.require_boolean(argument="catchup")}}
{{rules/queue.require_schema()}}

{{guards.require_run(misfit=rules/queue.misfit())}}
{{guards.stop_if_linked()}}

{{scans.insert_links(
  bounds=rules/queue.bounds(dag_run_id=":dag_run_id"),
  events=rules/queue.events(
    dag_id=rules/common.dag_of_run(dag_run_id=":dag_run_id"),
    catchup=":catchup",
    last_queued_id=rules/queue.whole_queue(),
    upper_bound="(SELECT upper_bound FROM bounds)"))}}

DELETE FROM asset_dag_run_queue
WHERE target_dag_id = {{rules/common.dag_of_run(dag_run_id=":dag_run_id")}}
  AND (
    -- Without catchup every link came from the queue, and nobody else is writing. So if the counts
    -- agree the whole queue is spent, and no row need be asked.
    (
      SELECT NOT :catchup AND COUNT(*) = (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id)
      FROM asset_dag_run_queue
      WHERE target_dag_id = {{rules/common.dag_of_run(dag_run_id=":dag_run_id")}}
    )
    OR {{rules/queue.spent(dag_id=rules/common.dag_of_run(dag_run_id=":dag_run_id"), event_id="asset_event_id")}}
  );
