-- name: check()
-- failed_run: events whose run has failed. With :before_clean, those of them that the clean would delete.
WITH failed AS (
  SELECT dag_id, event_id, MAX(dag_run_id) AS dag_run_id,
    /* if before_clean */ {{times.last_cutoff_that_keeps(time="timestamp")}} /* else before_clean */ timestamp /* end before_clean */ AS happened_at
  FROM (
    {{inspect/failed.events(which_dags=inspect/survey.asked_for(dag_id="dag_id"))}}
      AND {{inspect/audit/common.in_span(time="e.timestamp")}}
  ) AS failures
  GROUP BY dag_id, event_id, timestamp
),
flagged AS (
  SELECT 'failed_run' AS kind, dag_id, TRUE AS certain, NULL AS cause, '' AS subject, happened_at, event_id, dag_run_id
  FROM failed
  /* if before_clean */ WHERE happened_at < :before_clean /* end before_clean */
)
{{inspect/audit/common.summary()}}
