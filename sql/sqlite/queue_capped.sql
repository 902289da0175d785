-- name: routine()
-- Links a run to the oldest :max_events of its Dag's queued events, and with :catchup of its backlog. Then sets
-- run_after, and deletes the queue rows that are spent. Airflow 3.4, batched Dags.
{{guards.require_id(argument="dag_run_id")}}
{{guards.require_cap()}}
{{guards.require_boolean(argument="catchup")}}
{{rules/queue.require_schema()}}

{{guards.require_run(misfit=rules/queue_capped.misfit())}}
{{guards.stop_if_linked_with(more="{{first_waiting()}} IS NOT NULL")}}

INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
{{rules/queue_capped.backlog_rows(dag_id=dag_id(), catchup=":catchup", and_one_more=":max_events + 1")}} AND :catchup;

INSERT INTO dagrun_asset_event (dag_run_id, event_id)
SELECT :dag_run_id, id
FROM (
  {{rules/queue_capped.events(dag_id=dag_id(), max_events=":max_events")}}
);

UPDATE dag_run SET run_after = COALESCE(({{rules/queue_capped.run_after(dag_run_id=":dag_run_id")}}), run_after)
WHERE id = :dag_run_id;

DELETE FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id()}} AND asset_event_id < COALESCE({{first_waiting()}}, {{rules/common.highest_id()}});

SELECT COUNT(*) AS linked, COUNT(*) AS consumed, {{first_waiting()}} IS NOT NULL AS more
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id;

-- name: first_waiting()
{{rules/queue_capped.first_waiting(dag_id=dag_id())}}

-- name: dag_id()
{{rules/common.dag_of_run(dag_run_id=":dag_run_id")}}
