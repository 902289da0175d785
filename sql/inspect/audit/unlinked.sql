-- name: findings()
-- stranded and skipped: events that came after the Dag subscribed, and that no run of it has.
WITH unlinked AS (
  SELECT DISTINCT reached.dag_id, reached.event_id, reached.timestamp
  FROM (
    {{inspect/lookups.subscribed_events(
      which_dags="(dag_id = :dag_id OR :dag_id IS NULL)", which_events=inspect/audit/common.in_span(time="e.timestamp"))}}
  ) AS reached
  WHERE reached.timestamp > reached.created_at
    AND NOT {{scans.consumed(dag_id="reached.dag_id", event_id="reached.event_id")}}
),
runs AS (
  SELECT
    dag_id, id, run_after, queued_at,
    ROW_NUMBER() OVER (PARTITION BY dag_id ORDER BY run_after, id) AS place
  FROM dag_run
  WHERE (dag_id = :dag_id OR :dag_id IS NULL) AND run_type = 'asset_triggered'
),
history AS (
  SELECT
    dag_id,
    MIN(run_after) AS first_run,
    MAX(run_after) AS last_run,
    MAX(queued_at) AS last_run_created,
    MAX(CASE
      WHEN place > 2 THEN 0
      WHEN EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = runs.id) THEN 0
      ELSE 1
    END) AS began_empty
  FROM runs
  GROUP BY dag_id
),
flagged AS (
  SELECT
    CASE WHEN unlinked.timestamp <= last_run THEN 'skipped' ELSE 'stranded' END AS kind,
    unlinked.dag_id,
    CASE
      -- From 3.4, an event emitted during a pause is never linked, and leaves no other trace.
      WHEN :queue_names_events OR last_run IS NULL THEN 0
      -- Stranded for certain if it was there when the last run cleared the queue. A later one may be
      -- from a pause.
      WHEN unlinked.timestamp > last_run THEN CASE WHEN unlinked.timestamp > last_run_created THEN 0 ELSE 1 END
      WHEN unlinked.timestamp > first_run THEN 1
      -- Before the oldest run that is left, it may have gone to a run that was cleaned. But a late
      -- commit or an ignored reference also leaves an empty run.
      ELSE began_empty
    END AS certain,
    '' AS subject,
    unlinked.timestamp AS happened_at,
    unlinked.event_id,
    NULL AS dag_run_id
  FROM unlinked
  JOIN dag ON dag.dag_id = unlinked.dag_id
  LEFT JOIN history ON history.dag_id = unlinked.dag_id
  WHERE NOT {{inspect/lookups.queued(dag_id="unlinked.dag_id", event_id="unlinked.event_id")}}
    AND (
      unlinked.timestamp <= last_run
      OR (
        dag.is_paused IS NOT TRUE
        AND dag.is_stale IS NOT TRUE
        -- Before 3.4 any queue row will bring a run, whose window takes what is waiting.
        AND (:queue_names_events OR NOT EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = dag.dag_id))
      )
    )
    -- Partitioned Dags and events wait in the key log, not the queue.
    AND {{inspect/lookups.later_column(table="dag", column="timetable_partitioned", key="dag_id", value="unlinked.dag_id", otherwise="FALSE")}} IS NOT TRUE
    AND {{inspect/lookups.later_column(table="asset_event", column="partition_key", key="id", value="unlinked.event_id", otherwise="NULL")}} IS NULL
)
{{inspect/audit/common.summary()}}
