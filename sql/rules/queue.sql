-- The queue rule, Airflow 3.4: a run takes its Dag's queued events, and with catchup its direct and
-- alias events, that no run of the Dag has consumed.

-- name: bounds(dag_run_id)
-- Events are later than lower_bound, and no later than upper_bound.
SELECT
  -- What has been consumed takes the place of a lower bound.
  {{scans.beginning_of_time()}} AS lower_bound,
  -- An asset-gated run's run_after is its schedule's, and says nothing about events.
  COALESCE(
    (SELECT run_after FROM dag_run WHERE id = {{dag_run_id}} AND run_type = 'asset_triggered'),
    {{scans.end_of_time()}}
  ) AS upper_bound

-- name: events(dag_id, catchup, last_queued_id, upper_bound)
-- The queue counts up to `last_queued_id`, and is not filtered by today's schedule.
SELECT e.id, e.timestamp
FROM asset_dag_run_queue AS queued
{{scans.join_event(event_id="queued.asset_event_id")}}
WHERE queued.target_dag_id = {{dag_id}}
  -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
  AND queued.asset_event_id + 0 <= {{last_queued_id}}
  AND e.timestamp <= {{upper_bound}}
  AND NOT {{scans.consumed(dag_id, event_id="queued.asset_event_id")}}
UNION ALL
SELECT backlog.id, backlog.timestamp
FROM (
  {{rules/common.scheduled_events(dag_id, assets=rules/common.direct_assets(dag_id),
    lower_bound=scans.beginning_of_time(), upper_bound)}}
) AS backlog
WHERE {{catchup}}
  AND NOT {{scans.consumed(dag_id, event_id="backlog.id")}}
  -- Not already in the first arm.
  AND (
    SELECT 1
    FROM asset_dag_run_queue
    WHERE target_dag_id = {{dag_id}} AND asset_event_id = backlog.id AND asset_event_id <= {{last_queued_id}}
  ) IS NULL

-- name: whole_queue()
-- The `last_queued_id` that leaves no row out.
9223372036854775807

-- name: latest(dag_id, catchup)
-- The latest candidate, whoever holds its queue row.
SELECT candidate.id, candidate.timestamp
FROM (
  {{events(dag_id, catchup, last_queued_id=whole_queue(), upper_bound=scans.end_of_time())}}
) AS candidate
ORDER BY candidate.timestamp DESC, candidate.id DESC
LIMIT 1

-- name: spent(dag_id)
-- Whether the Dag is done with a row of its queue. It asks the links, not the last statement, so
-- a row that committed after the insert stays queued.
{{scans.consumed(dag_id, event_id="asset_event_id")}}

-- name: misfit()
-- Why the dag_run row `run` cannot take this rule, or NULL.
CASE
  WHEN run.run_type <> 'asset_triggered' AND NOT (
    run.run_type = 'scheduled'
    AND EXISTS (SELECT 1 FROM dag WHERE dag_id = run.dag_id AND timetable_asset_gated)
  ) THEN 'the run is neither asset-triggered nor asset-gated'
  WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
  ELSE {{rules/common.started_empty()}}
END

-- name: require_schema()
-- From Airflow 3.4 a queue row names its event.
{{guards.require_schema(table="asset_dag_run_queue", column="asset_event_id", present="TRUE",
  message="the queue rule needs Airflow 3.4 or later; before it use the window rule")}}

-- name: rights()
{{rules/common.schedule_rights()}}
UNION SELECT 'SELECT', 'dag'
UNION SELECT 'UPDATE', 'dag'
UNION SELECT 'UPDATE', 'asset_dag_run_queue'
UNION SELECT 'DELETE', 'asset_dag_run_queue'
