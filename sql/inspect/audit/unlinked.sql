-- name: check()
-- stranded and skipped: events that came after the Dag subscribed, and that no run of it has or is about to get.
WITH {{inspect/inferred/unlinked.since_asked()}},
flagged AS (
  SELECT
    kind, dag_id, is_certain AS certain, cause, '' AS subject,
    timestamp AS happened_at, event_id, NULL AS dag_run_id
  FROM judged
  WHERE {{inspect/inferred/unlinked.is_lost()}} AND {{inspect/audit/common.in_span(time="timestamp")}}
)
{{inspect/audit/common.summary()}}
