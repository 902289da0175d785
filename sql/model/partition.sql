-- The partition rule, Airflow 3.2 on: a run takes the events that the key log lists for its partition.

-- name: events(partition_run_id)
-- The log repeats rows and has no foreign key, so its ids are looked up rather than copied.
SELECT e.id, e.timestamp
FROM {{scans.events_of(ids="SELECT DISTINCT asset_event_id AS id FROM partitioned_asset_key_log WHERE asset_partition_dag_run_id = {{partition_run_id}}")}}

-- name: pending_event_ids(dag_id)
-- Of the Dag's partitions that have no run yet.
SELECT DISTINCT logged.asset_event_id AS id
FROM asset_partition_dag_run AS pending
JOIN partitioned_asset_key_log AS logged ON logged.asset_partition_dag_run_id = pending.id
WHERE pending.target_dag_id = {{dag_id}} AND pending.created_dag_run_id IS NULL

-- name: misfit(partition_run_id)
-- Why the dag_run row `run` cannot take this rule, or NULL.
(
  SELECT CASE
    WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
    WHEN target_dag_id <> run.dag_id THEN 'the partition belongs to another Dag'
    WHEN created_dag_run_id <> run.id THEN 'the partition has fired for another run'
  END
  FROM asset_partition_dag_run
  WHERE id = {{partition_run_id}}
)
