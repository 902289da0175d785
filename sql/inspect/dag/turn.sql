-- Why a Dag with all that it needs gets no turn: limits that Dags share, or no scheduler at all.

-- name: partitions()
-- From 3.3 a step looks at the 500 oldest pending partitions of all Dags, whether or not they are complete.
/* if is_partitioned */
WITH looked_at AS (
  SELECT target_dag_id, ROW_NUMBER() OVER (ORDER BY pending.created_at, pending.id) <= 500 OR :airflow_release = '3.2' AS is_seen
  FROM asset_partition_dag_run AS pending
  JOIN dag ON dag.dag_id = target_dag_id
  WHERE created_dag_run_id IS NULL AND is_stale IS NOT TRUE
    /* if queue_names_events */ AND is_paused IS NOT TRUE AND is_draining IS NOT TRUE /* end queue_names_events */
)
SELECT
  EXISTS (SELECT 1 FROM asset_partition_dag_run WHERE target_dag_id = :dag_id AND created_dag_run_id IS NULL) AS has_pending,
  EXISTS (SELECT 1 FROM looked_at WHERE target_dag_id = :dag_id AND is_seen) AS has_seen_partition,
  EXISTS (SELECT 1 FROM looked_at WHERE target_dag_id = :dag_id AND NOT is_seen) AS partitions_crowded_out,
  (
    SELECT target_dag_id FROM looked_at WHERE is_seen GROUP BY target_dag_id ORDER BY COUNT(*) DESC, target_dag_id LIMIT 1
  ) AS crowding_dag
/* else is_partitioned */
SELECT FALSE AS has_pending, FALSE AS has_seen_partition
/* end is_partitioned */

-- name: schedulers()
WITH facts AS (
  SELECT
    :is_eligible AND :is_met AND NOT :is_partitioned AS is_ready,
    :is_eligible AND (:is_met OR :has_pending) AS needs_scheduler,
    /* if may_read_jobs */
    {{has_scheduler(that=inspect/dag/sight.is_alive(seconds="30"))}} AS is_heard,
    {{has_scheduler(that="TRUE")}}
      AND NOT {{has_scheduler(that=inspect/dag/sight.is_alive(seconds=inspect/dag/sight.longest_silence()))}} AS is_gone,
    /* else may_read_jobs */
    FALSE AS is_heard, FALSE AS is_gone,
    /* end may_read_jobs */
    /* if is_met */ ({{rivals()}}) /* else is_met */ 0 /* end is_met */ AS rivals
),
certain AS (
  SELECT
    facts.*,
    needs_scheduler AND is_gone AS no_scheduler
  FROM facts
)
SELECT
  no_scheduler,
  rivals,
  -- A scheduler that looks at a complete partition starts its run.
  :has_seen_partition AND :is_eligible AND NOT is_gone AS incomplete_partition,
  :has_pending AS may_be_incomplete_partition,
  needs_scheduler AND NOT is_heard AS may_be_no_scheduler,
  is_ready AND rivals >= 10 AS may_be_crowded_out,
  is_ready AND NOT no_scheduler AS may_be_passed_over
FROM certain

-- name: has_scheduler(that)
EXISTS (SELECT 1 FROM job WHERE job_type = 'SchedulerJob' AND {{that}})

-- name: rivals()
-- How many Dags may want a run and sort no later. A step takes them by next_dagrun_create_after, which is NULL
-- for a Dag on assets alone: last on PostgreSQL, and first elsewhere.
SELECT COUNT(*)
FROM dag AS rival
JOIN dag AS ours ON ours.dag_id = :dag_id
WHERE rival.dag_id <> ours.dag_id
  AND rival.is_paused IS NOT TRUE AND rival.is_stale IS NOT TRUE AND rival.has_import_errors IS NOT TRUE
  AND CASE
    WHEN rival.next_dagrun_create_after IS NULL THEN ours.next_dagrun_create_after IS NULL OR :dialect <> 'postgres'
    WHEN ours.next_dagrun_create_after IS NULL THEN :dialect = 'postgres'
    ELSE rival.next_dagrun_create_after <= ours.next_dagrun_create_after
  END
  AND (
    rival.next_dagrun_create_after <= CURRENT_TIMESTAMP
    OR (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = rival.dag_id LIMIT 1) = 1
  )
  AND NOT {{model/releases.dag_flag(dag_id="rival.dag_id", column="exceeds_max_non_backfill")}}
  AND NOT {{model/releases.dag_flag(dag_id="rival.dag_id", column="is_draining")}}
