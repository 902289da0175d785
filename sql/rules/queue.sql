-- The queue rule, Airflow 3.4: a run takes its Dag's queued events, and with catchup its direct and
-- alias events, that no run of the Dag has consumed.

-- name: asset_link_queue()
-- Links a run to its Dag's queued events, and with catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
PROCEDURE (dag_run_id id, catchup boolean) RETURNS (linked integer, consumed integer)
DECLARE
  {{guards.variables()}}
  {{queue.variables()}}
  v_upper_bound time;
  v_links integer;
  v_has_replays boolean;
BEGIN
  {{require_schema()}}
  {{guards.require_fresh_snapshots(rule="queue")}}
  {{guards.lock_dag()}}
  {{rules/checks.unlinked_run(misfit=misfit(), more="")}}

  {{queue.lock_last_queued(dag_id=guards.dag_id())}}
  SELECT {{times.in_utc()}} {{upper_bound(dag_run_id="p_dag_run_id")}}
  INTO v_upper_bound;
  {{steps.all_or_nothing(statements=link(dag_id=guards.dag_id(), last_queued_id=queue.last_queued(), upper_bound="v_upper_bound"))}}
  RETURN SELECT v_links AS linked, v_links AS consumed;
END

-- name: asset_link_queue_run_after()
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none. Airflow 3.4.
PROCEDURE (dag_id text, catchup boolean) RETURNS (run_after text, event_id integer)
DECLARE
  {{guards.variables()}}
  {{queue.variables()}}
BEGIN
  {{require_schema()}}
  {{guards.find_named_dag()}}
  {{queue.try_last_queued(dag_id=guards.named_dag())}}
  RETURN SELECT {{times.in_utc()}} {{times.literal_text(time="MAX(latest.timestamp)")}} AS run_after, MAX(latest.id) AS event_id
  FROM (
    {{latest(dag_id=guards.named_dag(), catchup="p_catchup", last_queued_id=queue.last_queued())}}
  ) AS latest;
END

-- name: asset_link_queue_next()
-- Says which events a Dag's next runs will take, counting its queue up to last_queued_id.
-- Writes nothing and locks nothing. Airflow 3.4.
PROCEDURE (dag_id text, catchup boolean, last_queued_id id, how_many count)
RETURNS (earliest text, latest text, backlog integer, spent text)
DECLARE
  {{guards.variables()}}
BEGIN
  {{require_schema()}}
  {{guards.find_named_dag()}}
  {{return_next(dag_id=guards.named_dag(), last_queued_id="p_last_queued_id", upper_bound=times.end_of_time())}}
END

-- name: asset_link_queue_glance()
-- Says which assets have news for which Dags, from no more than the newest most_rows of each Dag's queue.
-- Writes nothing and locks nothing. Airflow 3.4.
PROCEDURE (most_rows count) RETURNS (sample text)
DECLARE
  {{guards.variables()}}
BEGIN
  {{require_schema()}}
  {{queue.return_either_sample(
    if="(CASE WHEN p_most_rows < 2147483647 THEN (SELECT 1 FROM asset_dag_run_queue LIMIT 1 OFFSET p_most_rows) END) IS NOT NULL",
    of_long_queue=sample_of(rows=newest_rows()), of_short_queue=sample_of(rows="asset_dag_run_queue"))}}
END

-- name: bounds(dag_run_id)
-- What has been consumed takes the place of a lower bound.
SELECT {{times.beginning_of_time()}} AS lower_bound, {{upper_bound(dag_run_id)}} AS upper_bound

-- name: upper_bound(dag_run_id)
-- An asset-gated run's run_after is its schedule's, and says nothing about events.
COALESCE(
  (SELECT run_after FROM dag_run WHERE id = {{dag_run_id}} AND run_type = 'asset_triggered'),
  {{times.end_of_time()}}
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
  /* if has_record */AND NOT {{is_withdrawn(dag_id, event_id="unconsumed.id")}}/* end has_record */

-- name: history(dag_id, catchup)
SELECT direct.id
FROM (
  {{scans.asset_events(
    assets="{{rules/common.direct_assets(dag_id)}} AND {{catchup}}",
    lower_bound=times.beginning_of_time(), upper_bound=times.end_of_time())}}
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
{{unless_overruled(dag_id, event_id, is_consumed=plans/consumed_among.is_consumed(dag_id, event_id, ids=all_queued_ids(dag_id)))}}

-- name: all_queued_ids(dag_id)
SELECT asset_event_id AS id FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}}

-- name: is_spent(dag_id, event_id)
-- The same, where only a few rows are asked about.
{{unless_overruled(dag_id, event_id, is_consumed=scans.consumed(dag_id, event_id))}}

-- name: unless_overruled(dag_id, event_id, is_consumed)
-- A dismissed event is spent, and one that was asked for again is not. Most Dags have neither, and one probe shows that.
(/* if has_record */{{is_withdrawn(dag_id, event_id)}} OR CASE
  WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = {{dag_id}})
  THEN NOT {{rules/marks.is_asked_again(dag_id, event_id, event_at=time_of(event_id))}}
  ELSE TRUE
END AND /* end has_record */{{is_consumed}})

-- name: is_withdrawn(dag_id, event_id)
CASE
  WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = {{dag_id}})
  THEN {{rules/dismiss.is_dismissed(dag_id, event_id, event_at=time_of(event_id))}}
  ELSE FALSE
END

-- name: time_of(event_id)
(SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = {{event_id}})

-- name: latest(dag_id, catchup, last_queued_id)
SELECT candidate.id, candidate.timestamp
FROM (
  {{events(dag_id, catchup, last_queued_id, upper_bound=times.end_of_time())}}
) AS candidate
ORDER BY candidate.timestamp DESC, candidate.id DESC
LIMIT 1

-- name: link(dag_id, last_queued_id, upper_bound)
{{queue.by_catchup(
  in_any_case=scans.insert_links(events=events(dag_id, catchup="p_catchup", last_queued_id, upper_bound)),
  without_catchup=scans.insert_links(events=queued_events(dag_id, last_queued_id, upper_bound)))}}

{{rules/replay.settle(dag_id, upper_bound)}}
{{queue.delete_spent_rows(dag_id)}}

-- name: return_next(dag_id, last_queued_id, upper_bound)
{{queue.by_catchup(
  in_any_case=return_next_of(dag_id, last_queued_id, candidates=events(dag_id, catchup="p_catchup", last_queued_id, upper_bound)),
  without_catchup=return_next_of(dag_id, last_queued_id, candidates=queued_events(dag_id, last_queued_id, upper_bound)))}}

-- name: return_next_of(dag_id, last_queued_id, candidates)
-- One row about the Dag's candidates, from one pass over them. docs/reference/routines.md names its columns.
RETURN WITH candidate AS (
  {{candidates}}
)
SELECT {{times.in_utc()}}
  (
    SELECT {{spelling.json_list(item="id")}}
    FROM (SELECT id FROM candidate ORDER BY timestamp, id LIMIT p_how_many) AS oldest
  ) AS earliest,
  {{times.iso_text(time="totals.latest")}} AS latest,
  totals.backlog,
  -- If every row of the queue is a candidate, none need be asked again.
  CASE WHEN totals.queued = (SELECT COUNT(*) FROM ({{queued_ids(dag_id, last_queued_id)}}) AS queued) THEN '[]'
  ELSE (
    SELECT {{spelling.json_list(item="queued.id")}}
    FROM ({{queued_ids(dag_id, last_queued_id)}}) AS queued
    WHERE {{spent(dag_id, event_id="queued.id")}}
  ) END AS spent
FROM (
  SELECT
    MAX(timestamp) AS latest,
    COUNT(CASE from_backlog WHEN 1 THEN 1 END) AS backlog,
    COUNT(CASE from_backlog WHEN 0 THEN 1 END) AS queued
  FROM candidate
) AS totals;

-- name: newest_rows()
({{scans.newest_queue_rows(most_rows="p_most_rows")}}) AS newest_rows

-- name: sample_of(rows)
-- For each Dag and asset in the queue: the Dag, its number of rows, the newest event, and the newest
-- that is not consumed. That is nearly always the same one, so the others are seldom asked about.
SELECT {{spelling.json_list(item=spelling.json_tuple(items="dag_id, length, newest, unconsumed"))}} AS sample
FROM (
  SELECT
    dag_id, length, newest,
    CASE WHEN NOT {{is_spent(dag_id="waiting.dag_id", event_id="waiting.newest")}} THEN newest
    ELSE (
      SELECT MAX(older.asset_event_id)
      FROM asset_dag_run_queue AS older
      WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
        AND NOT {{is_spent(dag_id="waiting.dag_id", event_id="older.asset_event_id")}}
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
UNION SELECT 'SELECT', 'asset_link_dismissal'
UNION SELECT 'SELECT', 'asset_link_exception'
UNION SELECT 'UPDATE', 'asset_link_exception'
