-- name: findings()
-- empty_run: asset-triggered runs with no events.
WITH empty_runs AS (
  SELECT run.id, run.dag_id, run.run_after
  FROM dag_run AS run
  WHERE (run.dag_id = :dag_id OR :dag_id IS NULL)
    AND run.run_type = 'asset_triggered'
    AND {{inspect/audit/common.in_span(time="run.run_after")}}
    AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
),
oldest AS (
  SELECT reached.dag_id, MIN(reached.timestamp) AS timestamp
  FROM (
    {{inspect/lookups.subscribed_events(
      which_dags="dag_id IN (SELECT dag_id FROM empty_runs)", which_events=scans.in_time(column="e.id"))}}
  ) AS reached
  GROUP BY reached.dag_id
),
flagged AS (
  SELECT
    'empty_run' AS kind,
    empty_runs.dag_id,
    -- db clean deletes the oldest events first. If one as old as the run is left, it took none of the run's.
    CASE WHEN oldest.timestamp <= empty_runs.run_after THEN 1 ELSE 0 END AS certain,
    '' AS subject,
    empty_runs.run_after AS happened_at,
    NULL AS event_id,
    empty_runs.id AS dag_run_id
  FROM empty_runs
  LEFT JOIN oldest ON oldest.dag_id = empty_runs.dag_id
)
{{inspect/audit/common.summary()}}
