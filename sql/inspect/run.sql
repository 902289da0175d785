-- Finds the run that the caller names, the rule that it takes, and that rule's arguments.

-- name: find()
SELECT
  run.id AS dag_run_id,
  run.dag_id,
  run.run_id,
  {{model/releases.later_column(table="dag_run", column="partition_key", key="id", value="run.id", otherwise="NULL")}}
    IS NOT NULL AS has_partition_key,
  /* if run_id */
  :dag_id AS unknown_dag,
  CASE WHEN run.id IS NULL THEN {{inspect/survey.in_another_case(name=":dag_id")}} END AS similar_dag,
  CASE
    WHEN run.id IS NOT NULL THEN NULL
    WHEN {{inspect/survey.is_no_dag(name=":dag_id")}} THEN {{inspect/survey.no_dag_error(name=":dag_id")}}
    ELSE 'no_run_named'
  END
  /* else run_id */ CASE WHEN run.id IS NULL THEN 'no_run' END /* end run_id */ AS error
FROM (SELECT 1 AS one) AS asked
LEFT JOIN dag_run AS run ON
  -- A browser's address bar has the id percent-encoded.
  /* if run_id */ run.dag_id = :dag_id AND run.run_id IN (:run_id, :decoded_run_id) ORDER BY run.run_id = :run_id DESC LIMIT 1
  /* else run_id */ run.id = :dag_run_id /* end run_id */

-- name: rule()
-- The one asked for, or else the one that the schedulers use for such a run.
SELECT
  chosen_rule,
  chosen_rule = 'window' AS by_window,
  chosen_rule = 'unconsumed' AS by_unconsumed,
  chosen_rule = 'queue' AS by_queue,
  chosen_rule = 'partition' AS by_partition,
  {{inspect/survey.lookback()}} AS lookback,
  :catchup IS NULL AND (
    chosen_rule IN ('queue', 'unconsumed') OR (chosen_rule = 'window' AND :include_backlog IS NULL AND {{has_floor()}})
  ) AS needs_catchup,
  CASE
    WHEN CASE
      WHEN chosen_rule IN ('window', 'unconsumed') THEN NOT :queue_names_events
      WHEN chosen_rule = 'queue' THEN :queue_names_events
      WHEN chosen_rule = 'partition' THEN :has_partitions
    END IS NOT TRUE THEN 'rule_does_not_fit'
    WHEN :include_backlog IS NOT NULL AND chosen_rule <> 'window' THEN 'backlog_unused'
    WHEN :partition_run_id IS NOT NULL AND chosen_rule <> 'partition' THEN 'partition_unused'
    WHEN :lookback_seconds IS NOT NULL AND chosen_rule <> 'unconsumed' THEN 'lookback_unused'
  END AS error
FROM (
  SELECT CASE
    WHEN :rule <> 'stock' THEN :rule
    WHEN :has_partition_key OR :partition_run_id IS NOT NULL THEN 'partition'
    WHEN :queue_names_events THEN 'queue'
    WHEN COALESCE(:rule, {{inspect/survey.noted_rule()}}, :plugin_rule) = 'unconsumed' THEN 'unconsumed'
    ELSE 'window'
  END AS chosen_rule
) AS chosen

-- name: partition()
-- The one asked for; or the one that fired for the run; or else the one that is pending with its key.
/* if by_partition */
SELECT
  MIN(candidate.id) AS partition_run_id,
  {{spelling.comma_list(number="candidate.id")}} AS candidates,
  CASE
    WHEN COUNT(*) > 1 THEN 'several_partitions'
    WHEN COUNT(*) = 0 THEN CASE WHEN :partition_run_id IS NULL THEN 'no_partition_of_run' ELSE 'no_partition' END
  END AS error
FROM dag_run AS run
JOIN asset_partition_dag_run AS candidate ON candidate.id = :partition_run_id OR (
  :partition_run_id IS NULL AND candidate.target_dag_id = run.dag_id AND (
    candidate.created_dag_run_id = run.id
    OR (
      candidate.created_dag_run_id IS NULL
      AND candidate.partition_key = run.partition_key
      AND NOT EXISTS (SELECT 1 FROM asset_partition_dag_run WHERE created_dag_run_id = :dag_run_id)
    )
  )
)
WHERE run.id = :dag_run_id
/* end by_partition */

-- name: arguments()
-- Those of the rule's routine, after the run's id. :catchup is NULL where the Dag is not serialized.
SELECT
  /* if by_window */ COALESCE(:include_backlog, {{keeps_backlog()}}) AS include_backlog /* end by_window */
  /* if by_unconsumed */ {{catchup()}} AS catchup, {{inspect/survey.lookback()}} AS lookback_seconds /* end by_unconsumed */
  /* if by_queue */ {{catchup()}} AS catchup /* end by_queue */
  /* if by_partition */ :partition_run_id AS partition_run_id /* end by_partition */

-- name: catchup()
COALESCE(:catchup, FALSE)

-- name: keeps_backlog()
(NOT {{has_floor()}} OR COALESCE(:catchup, TRUE))

-- name: has_floor()
-- It came with a patch, and only a caller inside Airflow can tell patches apart.
(
  {{model/releases.has(since=model/releases.first_run_has_a_floor_since(), release_name=":airflow_release")}}
  AND COALESCE(:airflow_version >= {{model/releases.first_run_has_a_floor_since()}}, TRUE)
)
