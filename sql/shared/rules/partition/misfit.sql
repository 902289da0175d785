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
