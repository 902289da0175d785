-- The events that wait for a Dag's next run. The count stops at `most_events`, so a backlog cannot make it dear.

-- name: since(dag_id)
-- The Dag's last run, or with none, the start of its subscription.
{{rules/unconsumed.bounds(dag_id, run_after=scans.end_of_time(), catchup="FALSE", lookback_seconds="0", recorded_since="NULL")}}

-- name: sources(dag_id, unconsumed)
-- With an empty queue only stranded events can wait. The unconsumed rule strands none, and a Dag that is
-- switched off expects no run.
SELECT asset_id, is_whole
FROM (
  {{rules/capped.sources(dag_id, unconsumed="TRUE")}}
) AS scheduled
WHERE NOT {{rules/releases.is_partitioned(dag_id)}} AND (
  EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}})
  OR (NOT {{unconsumed}} AND EXISTS (SELECT 1 FROM dag WHERE dag_id = {{dag_id}} AND NOT is_paused AND NOT is_stale))
)

-- name: is_for(dag_id)
-- Whether the event `e` of the asset `source` is one that queues the Dag.
(source.is_whole = 1 OR {{rules/routes.came_by_alias(dag_id, event_id="e.id")}})
AND {{rules/releases.of_event(column="partition_key")}} IS NULL

-- name: after_last_run(dag_id, unconsumed, since, spared, most_events)
-- Airflow 3.0 to 3.3, as common table expressions that end in `waiting`. The query `spared` reads the record.
source AS (
  {{sources(dag_id, unconsumed)}}
),
waiting AS (
  {{recent.events(columns="e.timestamp AS instant", since)}}
    AND {{is_for(dag_id)}}
    AND NOT ({{unconsumed}} AND {{scans.consumed(dag_id, event_id="e.id")}})
    AND NOT {{scans.is_in(value="e.id", set=spared)}}
  LIMIT {{most_events}}
)

-- name: in_queue(dag_id, most_events)
-- The same for Airflow 3.4.
waiting AS (
  SELECT created_at AS instant
  {{scans.queue_in_order(dag_id, condition=rules/queue_capped.is_waiting(dag_id))}}
  LIMIT {{most_events}}
)

-- name: totals()
SELECT {{scans.in_utc()}} COUNT(*) AS events, {{scans.iso_text(time="MIN(instant)")}} AS oldest FROM waiting
