-- The queue rule, Airflow 3.4: a run takes its Dag's queued events, and with catchup its direct and
-- alias events, that no run of the Dag has consumed.

-- name: bounds(dag_run_id)
-- What has been consumed takes the place of a lower bound.
SELECT {{scans.beginning_of_time()}} AS lower_bound, {{upper_bound(dag_run_id)}} AS upper_bound

-- name: upper_bound(dag_run_id)
-- An asset-gated run's run_after is its schedule's, and says nothing about events.
COALESCE(
  (SELECT run_after FROM dag_run WHERE id = {{dag_run_id}} AND run_type = 'asset_triggered'),
  {{scans.end_of_time()}}
)

-- name: events(dag_id, catchup, last_queued_id, upper_bound)
-- The queue counts up to `last_queued_id`, and is not filtered by today's schedule.
{{queued_events(dag_id, last_queued_id, upper_bound)}}
UNION ALL
SELECT e.id, e.timestamp, 1
FROM {{scans.events_of(ids=backlog(dag_id, catchup, last_queued_id))}}
WHERE e.timestamp <= {{upper_bound}}

-- name: queued_events(dag_id, last_queued_id, upper_bound)
SELECT e.id, e.timestamp, 0 AS from_backlog
FROM {{scans.events_of(ids=queued_ids(dag_id, last_queued_id))}}
WHERE e.timestamp <= {{upper_bound}} AND NOT {{spent(dag_id, event_id="e.id")}}

-- name: backlog(dag_id, catchup, last_queued_id)
-- Ids of the Dag's direct and alias events that are neither consumed nor in the queue. Nearly all of
-- a long history is consumed, so it is compared set against set, before any event is looked up.
SELECT DISTINCT unconsumed.id
FROM (
  {{scans.without(ids=history(dag_id, catchup), set=scans.links_of_dag(dag_id))}}
) AS unconsumed
WHERE {{catchup}} AND NOT {{scans.is_in(value="unconsumed.id", set=queued_ids(dag_id, last_queued_id))}}

-- name: history(dag_id, catchup)
SELECT direct.id
FROM (
  {{scans.asset_events(
    assets="{{rules/common.direct_assets(dag_id)}} AND {{catchup}}",
    lower_bound=scans.beginning_of_time(), upper_bound=scans.end_of_time())}}
) AS direct
UNION ALL
SELECT aliased.id
FROM (
  {{scans.alias_events(dag_id, span="SELECT 0 AS first_id, {{whole_queue()}} AS last_id WHERE {{catchup}}")}}
) AS aliased

-- name: queued_ids(dag_id, last_queued_id)
SELECT asset_event_id AS id
FROM asset_dag_run_queue
-- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
WHERE target_dag_id = {{dag_id}} AND asset_event_id + 0 <= {{last_queued_id}}

-- name: whole_queue()
-- The `last_queued_id` that leaves no row out.
{{rules/common.highest_id()}}

-- name: spent(dag_id, event_id)
-- Whether the Dag is done with a row of its queue. It asks the links, not the last statement, so
-- a row that committed after the insert stays queued.
{{plans/consumed_among.is_consumed(dag_id, event_id,
  ids="SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}}")}}

-- name: latest(dag_id, catchup, last_queued_id)
SELECT candidate.id, candidate.timestamp
FROM (
  {{events(dag_id, catchup, last_queued_id, upper_bound=scans.end_of_time())}}
) AS candidate
ORDER BY candidate.timestamp DESC, candidate.id DESC
LIMIT 1

-- name: next(dag_id, catchup, last_queued_id, how_many)
{{next_of(dag_id, candidates=events(dag_id, catchup, last_queued_id, upper_bound=scans.end_of_time()), last_queued_id, how_many)}}

-- name: next_of(dag_id, candidates, last_queued_id, how_many)
-- One row about the Dag's candidates, from one pass over them. docs/routines.md names its columns.
WITH candidate AS (
  {{candidates}}
)
SELECT
  (
    SELECT {{scans.json_list(item="id")}}
    FROM (SELECT id FROM candidate ORDER BY timestamp, id LIMIT {{how_many}}) AS oldest
  ) AS earliest,
  {{scans.iso_text(time="totals.latest")}} AS latest,
  totals.backlog,
  -- If every row of the queue is a candidate, none need be asked again.
  CASE WHEN totals.queued = (SELECT COUNT(*) FROM ({{queued_ids(dag_id, last_queued_id)}}) AS queued) THEN '[]'
  ELSE (
    SELECT {{scans.json_list(item="queued.id")}}
    FROM ({{queued_ids(dag_id, last_queued_id)}}) AS queued
    WHERE {{spent(dag_id, event_id="queued.id")}}
  ) END AS spent
FROM (
  SELECT
    MAX(timestamp) AS latest,
    COUNT(CASE from_backlog WHEN 1 THEN 1 END) AS backlog,
    COUNT(CASE from_backlog WHEN 0 THEN 1 END) AS queued
  FROM candidate
) AS totals

-- name: sample()
-- For each Dag and asset in the queue: the Dag, its number of rows, the newest event, and the newest
-- that is not consumed. That is nearly always the same one, so the others are seldom asked about.
{{sample_of(rows="asset_dag_run_queue")}}

-- name: sample_of(rows)
SELECT {{scans.json_list(item=scans.json_tuple(items="dag_id, length, newest, unconsumed"))}} AS sample
FROM (
  SELECT
    dag_id, length, newest,
    CASE WHEN NOT {{scans.consumed(dag_id="waiting.dag_id", event_id="waiting.newest")}} THEN newest
    ELSE (
      SELECT MAX(older.asset_event_id)
      FROM asset_dag_run_queue AS older
      WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
        AND NOT {{scans.consumed(dag_id="waiting.dag_id", event_id="older.asset_event_id")}}
    ) END AS unconsumed
  FROM (
    SELECT target_dag_id AS dag_id, asset_id + 0 AS asset_id, COUNT(*) AS length, MAX(asset_event_id) AS newest
    FROM {{rows}}
    -- Grouped by the column itself, each row would be looked up from the index on asset_id.
    GROUP BY target_dag_id, asset_id + 0
  ) AS waiting
) AS sampled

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
