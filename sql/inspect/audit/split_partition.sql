-- name: findings()
-- split_partition: pending rows that share a Dag and a key, so that each waits for what another holds.
WITH pending AS (
  SELECT
    id, target_dag_id, partition_key, created_at,
    COUNT(*) OVER (PARTITION BY target_dag_id, partition_key) AS pieces
  FROM asset_partition_dag_run
  WHERE created_dag_run_id IS NULL AND (target_dag_id = :dag_id OR :dag_id IS NULL)
),
flagged AS (
  SELECT
    'split_partition' AS kind, target_dag_id AS dag_id, 1 AS certain, partition_key AS subject,
    created_at AS happened_at,
    (
      SELECT MIN(asset_event_id) FROM partitioned_asset_key_log WHERE asset_partition_dag_run_id = pending.id
    ) AS event_id,
    NULL AS dag_run_id
  FROM pending
  WHERE pieces > 1 AND {{inspect/audit/common.in_span(time="created_at")}}
)
{{inspect/audit/common.summary()}}
