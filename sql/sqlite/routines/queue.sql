-- Links a run to its Dag's queued events, and with :catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
{{let rule="queue" dag_run_id=":dag_run_id" catchup=":catchup" last_queued_id="{{> fragments/highest_id}}"}}
{{let dag_id="{{> fragments/run_dag_id}}" run_after="{{> fragments/run_run_after}}"}}
{{> guards/require_id argument="dag_run_id"}}
{{> guards/require_boolean argument="catchup"}}
{{> rules/queue/schema}}

{{> guards/require_run}}
{{> guards/stop_if_linked}}

{{> fragments/insert_links}}

DELETE FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id}}
  AND (
    -- Without catchup every link came from the queue, and nobody else is writing. So if the counts
    -- agree the whole queue is spent, and no row need be asked.
    (
      SELECT NOT :catchup AND COUNT(*) = (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id)
      FROM asset_dag_run_queue
      WHERE target_dag_id = {{dag_id}}
    )
    OR {{> rules/queue/spent}}
  );
