-- name: check()
-- oversized_run: one finding for each run with more events than the limit. One that has ended can do no more harm,
-- so it is only a sign of what may come, until the Dag has a cap.
WITH oversized AS (
  SELECT run.id, run.dag_id, {{has_ended()}} AS has_ended
  FROM dag_run AS run
  WHERE {{inspect/survey.asked_for(dag_id="run.dag_id")}}
    AND {{inspect/audit/common.in_span(time="run.run_after")}}
    AND CASE WHEN (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = run.id) > :oversized
      THEN NOT ({{has_ended()}} AND ({{cap()}}) BETWEEN 1 AND :oversized)
    END
),
flagged AS (
  SELECT
    'oversized_run' AS kind, oversized.dag_id, NOT has_ended AS certain, NULL AS cause, oversized.id AS subject,
    e.timestamp AS happened_at, e.id AS event_id, oversized.id AS dag_run_id
  FROM oversized
  JOIN dagrun_asset_event AS link ON link.dag_run_id = oversized.id
  JOIN asset_event AS e ON e.id = link.event_id
  WHERE {{times.before_deadline(column="e.id")}}
)
{{inspect/audit/common.summary()}}

-- name: has_ended()
(run.state IN ('success', 'failed')) IS TRUE

-- name: cap()
SELECT max_events FROM ({{inspect/survey.cap(dag_id="run.dag_id")}}) AS cap
