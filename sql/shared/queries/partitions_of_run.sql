-- The partition that fired for the run, or else the pending ones with its key.
SELECT candidate.id
FROM dag_run AS run
JOIN asset_partition_dag_run AS candidate ON candidate.target_dag_id = run.dag_id
WHERE run.id = :dag_run_id
  AND (
    candidate.created_dag_run_id = run.id
    OR (
      candidate.created_dag_run_id IS NULL
      AND candidate.partition_key = run.partition_key
      AND NOT EXISTS (SELECT 1 FROM asset_partition_dag_run WHERE created_dag_run_id = :dag_run_id)
    )
  )
ORDER BY candidate.id
