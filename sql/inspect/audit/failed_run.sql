-- name: check()
-- failed_run: events whose fate is `failed`. With :before_clean, those of them that the clean would delete.
WITH failed AS (
  SELECT dag_id, event_id, MAX(dag_run_id) AS dag_run_id,
    /* if before_clean */ {{times.last_cutoff_that_keeps(time="timestamp")}} /* else before_clean */ timestamp /* end before_clean */ AS happened_at
  FROM (
    {{model/fates.failed_events(which_dags=inspect/survey.asked_for(dag_id="dag_id"))}}
      AND {{inspect/audit/common.in_span(time="e.timestamp")}}
  ) AS failures
  GROUP BY dag_id, event_id, timestamp
),
flagged AS (
  SELECT 'failed_run' AS kind, dag_id, TRUE AS certain, {{cause()}} AS cause, '' AS subject, happened_at, event_id, dag_run_id
  FROM failed
  {{scans.join_event(event_id="failed.event_id")}}
  /* if before_clean */ WHERE happened_at < :before_clean /* end before_clean */
)
{{inspect/audit/common.summary()}}

-- name: cause()
-- No replay brings an event whose asset has left the schedule. A Dag whose file is broken has no schedule rows, but may come back.
CASE
  WHEN EXISTS (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = failed.dag_id AND asset_id = e.asset_id) THEN NULL
  WHEN {{model/subscriptions.reaches(dag_id="failed.dag_id")}} THEN NULL
  WHEN (SELECT has_import_errors FROM dag WHERE dag_id = failed.dag_id) IS NOT TRUE THEN 'left_schedule'
END
