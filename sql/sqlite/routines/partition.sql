-- Links a run to the events logged for one asset_partition_dag_run. Airflow 3.2 on.
-- The caller marks the partition as fired.
{{let rule="partition" dag_run_id=":dag_run_id" partition_run_id=":partition_run_id"}}
{{let dag_id="{{> fragments/run_dag_id}}" run_after="{{> fragments/run_run_after}}"}}
{{> guards/require_id argument="dag_run_id"}}
{{> guards/require_id argument="partition_run_id"}}
{{> rules/partition/schema}}

SELECT 'AL001' AS error_code, 'AL001: no partition has id ' || CAST(:partition_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM asset_partition_dag_run WHERE id = :partition_run_id);
{{> guards/require_run}}
{{> guards/stop_if_linked}}

{{> fragments/insert_links}}
