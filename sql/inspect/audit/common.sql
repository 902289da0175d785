-- What every check of the audit shares.

-- name: asked_for(dag_id)
({{dag_id}} = :dag_id OR :dag_id IS NULL)

-- name: since(time)
{{time}} >= COALESCE(:since, {{scans.beginning_of_time()}}) AND {{scans.in_time(column=time)}}

-- name: in_span(time)
-- Whether `time` is within the span asked for.
{{since(time)}}
AND {{time}} <= COALESCE(:until, {{scans.end_of_time()}})

-- name: longest_stall(time)
-- The earliest timestamp of an event that may still be uncommitted at `time`.
{{scans.seconds_before(time, seconds="3600")}}

-- name: summary()
-- Folds the rows of `flagged` into findings, and returns the first five rows of each.
SELECT
  kind, dag_id, certain, cause, subject, total, event_id, dag_run_id,
  {{scans.iso_text(time="earliest")}} AS earliest,
  {{scans.iso_text(time="latest")}} AS latest
FROM (
  SELECT
    flagged.*,
    COUNT(*) OVER finding AS total,
    MIN(happened_at) OVER finding AS earliest,
    MAX(happened_at) OVER finding AS latest,
    ROW_NUMBER() OVER (finding ORDER BY happened_at, event_id, dag_run_id) AS place
  FROM flagged
  WHERE {{scans.in_time(column="happened_at")}}
  WINDOW finding AS (PARTITION BY kind, dag_id, certain, cause, subject)
) AS numbered
WHERE {{scans.in_time(column="place")}} AND place <= 5
ORDER BY dag_id, kind, certain DESC, cause, subject, place
