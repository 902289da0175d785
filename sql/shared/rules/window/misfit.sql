-- Why the dag_run row `run` cannot take this rule, or NULL.
CASE
  WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
  WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
END
