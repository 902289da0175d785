-- name: routine()
-- Links a run to its Dag's queued events, and with p_catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
CREATE OR REPLACE PROCEDURE asset_link_queue(
  p_dag_run_id bigint,
  p_catchup boolean,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
DECLARE
  {{guards.variables()}}
  v_upper_bound timestamptz;
  v_last_queued_id bigint;
BEGIN
  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{rules/queue.require_schema()}}
  {{guards.require_transaction(rule="queue")}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/queue.misfit())}}
  {{guards.stop_if_linked()}}

  {{lock_last_queued(dag_id="v_dag_id")}}

  v_upper_bound := {{rules/queue.upper_bound(dag_run_id="p_dag_run_id")}};
  {{scans.insert_links(events=rules/queue.events(
    dag_id="v_dag_id",
    catchup="p_catchup",
    last_queued_id="v_last_queued_id",
    upper_bound="v_upper_bound"))}}

  DELETE FROM asset_dag_run_queue
  WHERE ctid = ANY (ARRAY(
    SELECT ctid
    FROM asset_dag_run_queue
    WHERE target_dag_id = v_dag_id AND {{rules/queue.spent(dag_id="v_dag_id", event_id="asset_event_id")}}
    FOR UPDATE SKIP LOCKED
  ));
END
$$;

-- name: lock_last_queued(dag_id)
-- As Airflow does, take queued events up to the highest row that nobody else holds.
SELECT asset_event_id INTO v_last_queued_id
FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id}}
ORDER BY asset_event_id DESC
LIMIT 1
FOR UPDATE SKIP LOCKED;
v_last_queued_id := COALESCE(v_last_queued_id, 0);
