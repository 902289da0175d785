-- The partition rule, Airflow 3.2 on. The log repeats rows and has no foreign key, so its ids
-- are looked up rather than copied.
SELECT e.id, e.timestamp
FROM (
  SELECT DISTINCT asset_event_id
  FROM partitioned_asset_key_log
  WHERE asset_partition_dag_run_id = {{partition_run_id}}
) AS logged
{{> fragments/join_event event_id="logged.asset_event_id"}}
