-- Partitions that a Dag will not run.

-- name: pending()
-- The pending rows, with how many share their Dag and key. A run of that key since has mended a row.
SELECT id, target_dag_id, waiting.partition_key, created_at,
  COUNT(*) OVER (PARTITION BY target_dag_id, waiting.partition_key) AS pieces
FROM asset_partition_dag_run AS waiting
LEFT JOIN (
  SELECT dag_id, partition_key, MAX(run_after) AS last_run
  FROM dag_run
  WHERE dag_id IN (SELECT target_dag_id FROM asset_partition_dag_run WHERE created_dag_run_id IS NULL)
  GROUP BY dag_id, partition_key
) AS ran ON ran.dag_id = target_dag_id AND ran.partition_key = waiting.partition_key
WHERE created_dag_run_id IS NULL
  AND {{inspect/survey.asked_for(dag_id="target_dag_id")}}
  AND (last_run IS NULL OR last_run <= created_at)

-- name: split()
-- split_partition: pending rows that share a Dag and a key, so that each waits for what another holds.
/* if has_partitions */
WITH pending AS (
  {{pending()}}
),
flagged AS (
  SELECT
    'split_partition' AS kind, target_dag_id AS dag_id, TRUE AS certain, NULL AS cause, partition_key AS subject,
    created_at AS happened_at,
    (
      SELECT MIN(asset_event_id) FROM partitioned_asset_key_log WHERE asset_partition_dag_run_id = pending.id
    ) AS event_id,
    NULL AS dag_run_id
  FROM pending
  WHERE pieces > 1 AND {{inspect/audit/common.in_span(time="created_at")}}
)
{{inspect/audit/common.summary()}}
/* end has_partitions */

-- name: stuck()
-- stuck_partition: a pending row that has had no event since a later partition began, and that one has run.
-- It is never certain, since the missing events may still come.
/* if has_partitions */
WITH pending AS (
  {{pending()}}
),
last_fired AS (
  SELECT target_dag_id, MAX(created_at) AS began_at
  FROM asset_partition_dag_run
  WHERE created_dag_run_id IS NOT NULL AND target_dag_id IN (SELECT target_dag_id FROM pending)
  GROUP BY target_dag_id
),
held AS (
  SELECT
    pending.target_dag_id, pending.partition_key, e.id, e.timestamp,
    MAX(e.timestamp) OVER (PARTITION BY pending.id) AS last_event_at
  FROM pending
  JOIN partitioned_asset_key_log AS logged ON logged.asset_partition_dag_run_id = pending.id
  JOIN asset_event AS e ON e.id = logged.asset_event_id
  WHERE pieces = 1
  GROUP BY pending.id, pending.target_dag_id, pending.partition_key, e.id, e.timestamp
),
flagged AS (
  SELECT
    'stuck_partition' AS kind, held.target_dag_id AS dag_id, FALSE AS certain, NULL AS cause, partition_key AS subject,
    timestamp AS happened_at, id AS event_id, NULL AS dag_run_id
  FROM held
  JOIN last_fired ON last_fired.target_dag_id = held.target_dag_id
  WHERE last_event_at < began_at AND {{inspect/audit/common.in_span(time="timestamp")}}
)
{{inspect/audit/common.summary()}}
/* end has_partitions */
