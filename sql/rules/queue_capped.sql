-- The queue rule under a cap, Airflow 3.4. No index orders the queue by time, so the oldest events are those
-- that were written first.

-- name: events(dag_id, max_events)
SELECT asset_event_id AS id
{{scans.queue_in_order(dag_id, condition=is_waiting(dag_id))}}
LIMIT {{max_events}}

-- name: is_waiting(dag_id)
NOT {{scans.consumed(dag_id, event_id="asset_event_id")}}

-- name: first_waiting(dag_id)
-- NULL once the queue holds nothing more for the Dag.
({{events(dag_id, max_events="1")}})

-- name: backlog_rows(dag_id, catchup, and_one_more)
-- Queue rows for the oldest of what only catchup brings in. One more than a run takes keeps the Dag queued.
SELECT e.asset_id, dag.dag_id, e.timestamp, e.id
FROM {{scans.events_of(ids=oldest_of_backlog(dag_id, catchup, and_one_more))}}
CROSS JOIN dag
WHERE dag.dag_id = {{dag_id}} AND EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id)

-- name: oldest_of_backlog(dag_id, catchup, and_one_more)
SELECT id
FROM (
  {{rules/queue.backlog(dag_id, catchup, last_queued_id=rules/queue.whole_queue())}}
) AS backlog
ORDER BY id
LIMIT {{and_one_more}}

-- name: run_after(dag_run_id)
-- As Airflow sets it.
SELECT MAX(e.timestamp)
FROM {{scans.events_of(ids="SELECT event_id AS id FROM dagrun_asset_event WHERE dag_run_id = {{dag_run_id}}")}}

-- name: misfit()
{{rules/cap.misfit(of_rule=rules/queue.misfit())}}

-- name: glance(most_rows)
-- The sample, from no more than the newest rows of each Dag.
{{rules/queue.sample_of(rows="({{scans.newest_queue_rows(most_rows)}}) AS newest_rows")}}

-- name: is_long(most_rows)
(SELECT 1 FROM asset_dag_run_queue LIMIT 1 OFFSET {{most_rows}}) IS NOT NULL
