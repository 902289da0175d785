-- Which events can go back into Airflow's queue. The routine asset_link_requeue writes the row for one,
-- and the wrapper asks `due` and `named` which to call it for.

-- name: is_due()
-- Whether a row of `judged` goes without being named. A queue row that is older than an event shows that no
-- run has been made since.
(is_certain OR (waits AND NOT is_passed AND refusal IS NULL AND (cause IN ('team', 'partition_key')) IS NOT TRUE))

-- name: due(allowed, logged)
WITH {{inspect/unlinked.since_asked(allowed, logged)}}
SELECT dag_id, event_id, asset_id, refusal, {{scans.iso_text(time="timestamp")}} AS timestamp
FROM judged
WHERE {{is_due()}} AND NOT (waits AND timestamp <= queued_until)

-- name: named(allowed)
-- Naming an event settles a doubt, but does not overrule Airflow's team filter.
SELECT
  dags.dag_id, verdict.event_id, verdict.asset_id,
  {{scans.iso_text(time="verdict.timestamp")}} AS timestamp,
  COALESCE(refusal, CASE
    WHEN NOT COALESCE({{allowed}}, :queue_names_events OR route <> 'reference') THEN 'team'
    WHEN CASE
      WHEN :queue_names_events THEN {{rules/releases.queued(dag_id="dags.dag_id", event_id="e.id")}}
      ELSE verdict.timestamp <= (
        SELECT created_at FROM asset_dag_run_queue WHERE target_dag_id = dags.dag_id AND asset_id = e.asset_id
      )
    END THEN 'already_queued'
  END) AS refusal
FROM (
  {{rules/requeue.verdict(
    dag_id=":dag_id", event_id=":event_id", queue_names_events=":queue_names_events",
    unconsumed=":unconsumed", lookback_seconds=":lookback_seconds")}}
) AS verdict
JOIN asset_event AS e ON e.id = verdict.event_id
JOIN dag AS dags ON dags.dag_id = :dag_id
