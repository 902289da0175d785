-- name: check()
-- empty_run: asset-triggered runs with no events, for as long as the event that started one is lost.
WITH empty_runs AS (
  SELECT run.id, run.dag_id, run.run_after, run.state
  FROM dag_run AS run
  WHERE {{inspect/survey.asked_for(dag_id="run.dag_id")}}
    AND run.run_type = 'asset_triggered'
    AND {{inspect/audit/common.in_span(time="run.run_after")}}
    AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
),
{{inspect/inferred/unlinked.since_ever(
  which_dags=has_empty_run(), which_events=inspect/inferred/unlinked.after_subscribing())}},
timeline AS (
  -- Each lost event opens a stretch, and is blamed for the empty runs in it.
  SELECT
    entries.*,
    COUNT(lost_at) OVER (
      PARTITION BY dag_id ORDER BY happened_at, dag_run_id ROWS UNBOUNDED PRECEDING
    ) AS stretch
  FROM (
    SELECT
      dag_id, timestamp AS happened_at, 0 AS dag_run_id, NULL AS previous_run,
      timestamp AS lost_at, CASE WHEN is_certain THEN 1 ELSE 0 END AS certain, cause
    FROM judged
    WHERE {{inspect/inferred/unlinked.is_lost()}}
    UNION ALL
    SELECT dag_id, run_after, id, previous_run, NULL, 0, NULL FROM runs WHERE is_empty
  ) AS entries
),
blamed AS (
  SELECT
    dag_id, happened_at, dag_run_id, previous_run,
    MAX(lost_at) OVER same_stretch AS lost_at,
    MAX(certain) OVER same_stretch AS certain,
    MAX(cause) OVER same_stretch AS cause
  FROM timeline
  WHERE stretch > 0
  WINDOW same_stretch AS (PARTITION BY dag_id, stretch)
),
oldest AS (
  SELECT dag_id, MIN(timestamp) AS timestamp
  {{inspect/inferred/unlinked.reached(which_dags=has_empty_run(), which_events=times.before_deadline(column="event_id"))}}
  GROUP BY dag_id
),
flagged AS (
  SELECT 'empty_run' AS kind, dag_id, certain = 1 AS certain, cause, '' AS subject, happened_at, NULL AS event_id, dag_run_id
  FROM blamed
  WHERE dag_run_id > 0
    AND {{inspect/audit/common.in_span(time="happened_at")}}
    AND (previous_run IS NULL OR lost_at > {{inspect/audit/common.longest_stall(time="previous_run")}})
  UNION ALL
  -- db clean deletes the oldest events first, so it may have taken all of this run's. That harms only one that has yet to end.
  SELECT 'empty_run', empty_runs.dag_id, FALSE, NULL, '', run_after, NULL, id
  FROM empty_runs
  LEFT JOIN oldest ON oldest.dag_id = empty_runs.dag_id
  WHERE (oldest.timestamp <= run_after) IS NOT TRUE AND (state IN ('success', 'failed')) IS NOT TRUE
)
{{inspect/audit/common.summary()}}

-- name: has_empty_run()
dag_id IN (SELECT dag_id FROM empty_runs)
