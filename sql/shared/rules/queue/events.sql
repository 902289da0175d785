-- The queue rule, Airflow 3.4: queued events, and with catchup the Dag's direct and alias events,
-- that no run of the Dag has consumed. The queue is not filtered by today's schedule.
{{let assets="{{> fragments/direct_assets}}" lower_bound="{{> rules/queue/lower_bound}}"}}
SELECT e.id, e.timestamp
FROM asset_dag_run_queue AS queued
{{> fragments/join_event event_id="queued.asset_event_id"}}
WHERE queued.target_dag_id = {{dag_id}}
  -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
  AND queued.asset_event_id + 0 <= {{last_queued_id}}
  AND e.timestamp <= {{upper_bound}}
  AND NOT {{> fragments/consumed event_id="queued.asset_event_id"}}
UNION ALL
SELECT backlog.id, backlog.timestamp
FROM (
  {{> fragments/scheduled_events}}
) AS backlog
WHERE {{catchup}}
  AND NOT {{> fragments/consumed event_id="backlog.id"}}
  -- Not already in the first arm.
  AND (
    SELECT 1
    FROM asset_dag_run_queue
    WHERE target_dag_id = {{dag_id}} AND asset_event_id = backlog.id AND asset_event_id <= {{last_queued_id}}
  ) IS NULL
