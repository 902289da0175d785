-- The queue rule, Airflow 3.4: a run takes its Dag's queued events, and with catchup its direct and
-- alias events, that no run of the Dag has consumed.

-- name: events(dag_id, catchup, last_queued_id, upper_bound)
-- The queue counts up to `last_queued_id`, and is not filtered by today's schedule.
{{queued_events(dag_id, last_queued_id, upper_bound)}}
UNION ALL
SELECT e.id, e.timestamp, 1
FROM {{scans.events_of(ids=backlog(dag_id, catchup, last_queued_id))}}
WHERE e.timestamp <= {{upper_bound}}

-- name: upper_bound(dag_run_id)
-- An asset-gated run's run_after is its schedule's, and says nothing about events.
COALESCE(
  (SELECT run_after FROM dag_run WHERE id = {{dag_run_id}} AND run_type = 'asset_triggered'),
  {{times.end_of_time()}}
)

-- name: queued_events(dag_id, last_queued_id, upper_bound)
SELECT e.id, e.timestamp, 0 AS from_backlog
FROM {{scans.events_of(ids=queued_ids(dag_id, last_queued_id))}}
WHERE e.timestamp <= {{upper_bound}} AND NOT {{is_spent_among_many(dag_id, event_id="e.id")}}

-- name: queued_ids(dag_id, last_queued_id)
SELECT asset_event_id AS id
FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
WHERE target_dag_id = {{dag_id}} AND asset_event_id + 0 <= {{last_queued_id}}

-- name: oldest_waiting(dag_id, columns, most_events)
-- The first rows of the Dag's queue that are not spent. No index orders it by time, so those are the first written.
SELECT {{columns}}
{{scans.queue_in_order(dag_id, condition=is_waiting(dag_id))}}
LIMIT {{most_events}}

-- name: is_waiting(dag_id)
-- Of a row of the Dag's queue.
NOT {{is_spent(dag_id, event_id="asset_event_id")}}

-- name: backlog(dag_id, catchup, last_queued_id)
-- Ids of the Dag's direct and alias events that are neither consumed nor in the queue. Nearly all of
-- a long history is consumed, so it is compared set against set, before any event is looked up.
SELECT DISTINCT unconsumed.id
FROM (
  {{scans.without(ids=history(dag_id, catchup), set=scans.links_of_dag(dag_id))}}
) AS unconsumed
WHERE {{catchup}} AND NOT {{scans.is_in(value="unconsumed.id", set=queued_ids(dag_id, last_queued_id))}}
  /* if has_record */AND NOT {{is_dismissed(dag_id, event_id="unconsumed.id")}}/* end has_record */

-- name: history(dag_id, catchup)
SELECT direct.id
FROM (
  {{scans.asset_events(
    assets="{{model/subscriptions.direct_assets(dag_id)}} AND {{catchup}}",
    lower_bound=times.beginning_of_time(), upper_bound=times.end_of_time())}}
) AS direct
UNION ALL
SELECT aliased.id
FROM (
  {{scans.alias_events(dag_id, span="SELECT 0 AS first_id, {{spelling.highest_id()}} AS last_id WHERE {{catchup}}")}}
) AS aliased

-- name: is_spent(dag_id, event_id)
-- Whether the Dag is done with a row of its queue. It asks the links, not the last statement, so
-- a row that committed after a run was linked stays queued.
{{unless_overruled(dag_id, event_id, is_consumed=scans.consumed(dag_id, event_id))}}

-- name: is_spent_among_many(dag_id, event_id)
-- The same, where the whole queue is asked about.
{{unless_overruled(dag_id, event_id, is_consumed=model/plans.is_consumed_among(
  dag_id, event_id, ids="SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}}"))}}

-- name: unless_overruled(dag_id, event_id, is_consumed)
-- A dismissed event is spent, and one that was asked for again is not. Most Dags have neither, and one probe shows that.
(/* if has_record */{{is_dismissed(dag_id, event_id)}} OR CASE
  WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = {{dag_id}})
  THEN NOT {{model/mark.is_asked_again(dag_id, event_id, event_at=time_of(event_id))}}
  ELSE TRUE
END AND /* end has_record */{{is_consumed}})

-- name: is_dismissed(dag_id, event_id)
CASE
  WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = {{dag_id}})
  THEN {{model/mark.is_dismissed(dag_id, event_id, event_at=time_of(event_id))}}
  ELSE FALSE
END

-- name: time_of(event_id)
(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = {{event_id}})

-- name: misfit()
-- Why the dag_run row `run` cannot take this rule, or NULL.
CASE
  WHEN run.run_type <> 'asset_triggered' AND NOT (
    run.run_type = 'scheduled'
    AND EXISTS (SELECT 1 FROM dag WHERE dag_id = run.dag_id AND timetable_asset_gated)
  ) THEN 'the run is neither asset-triggered nor asset-gated'
  WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
  ELSE {{model/runs.started_empty()}}
END
