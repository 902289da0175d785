-- Small questions that the wrapper asks, and pieces that the inspecting queries share.

-- name: dag()
SELECT dag_id FROM dag WHERE dag_id = :dag_id

-- name: run()
SELECT
  run.dag_id,
  run.run_id,
  {{rules/releases.later_column(table="dag_run", column="partition_key", key="id", value=":dag_run_id", otherwise="NULL")}} AS partition_key
FROM dag_run AS run
WHERE run.id = :dag_run_id

-- name: run_by_name()
SELECT id FROM dag_run WHERE dag_id = :dag_id AND run_id = :run_id

-- name: partition()
SELECT id FROM asset_partition_dag_run WHERE id = :partition_run_id

-- name: partitions_of_run()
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

-- name: ledger()
SELECT name FROM asset_link_migration ORDER BY name

-- name: revision()
SELECT version_num FROM alembic_version

-- name: telling_tables()
-- The tables whose columns tell releases apart, and our own.
'alembic_version', 'asset_dag_run_queue', 'asset_link_migration', 'asset_link_statement',
'asset_partition_dag_run', 'dag_bundle_team', 'dag_run', 'dagrun_asset_event', 'dataset_event', 'serialized_dag'
