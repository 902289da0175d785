-- name: routine()
-- Links a run to the events logged for one asset_partition_dag_run. Airflow 3.2 on.
-- The caller marks the partition as fired.
{{guards.require_id(argument="dag_run_id")}}
{{guards.require_id(argument="partition_run_id")}}
{{rules/partition.require_schema()}}

SELECT 'AL001' AS error_code, 'AL001: no partition has id ' || CAST(:partition_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM asset_partition_dag_run WHERE id = :partition_run_id);
{{guards.require_run(misfit=rules/partition.misfit(partition_run_id=":partition_run_id"))}}
{{guards.stop_if_linked()}}

{{scans.insert_links(
  bounds=rules/partition.bounds(),
  events=rules/partition.events(partition_run_id=":partition_run_id"))}}
