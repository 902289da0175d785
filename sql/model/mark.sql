-- What our tables say of one event and one Dag. A Dag's mark is its position among its events: a time and an id among those
-- of its assets, which Airflow indexes by time, and an id among those of its aliases, which Airflow indexes by id.
--
-- An exception decides an event's state, and where there is none, the mark and the Dag's pauses do:
--   waiting    It is beyond the mark, and the Dag's next run takes it.
--   owed       The next run takes it, although it may be behind the mark: it came late, or was requeued or asked for again.
--              On 3.4 it needs a queue row too, which those of a pause lack.
--   dismissed  It would be owed, but an operator has withdrawn it.
--   lost       No run has had it, and none takes it unasked.
--   unknown    The same, except that a run which is gone may have had it.
--   delivered  A run has had it, or it is from before the Dag subscribed. It needs a row only until the mark has passed it.
--   taken      A run has had it, although it is within a pause. So its row stays.
--   replayed   A run has had it once more, because an operator asked.
--   doubled    More than one run has had it, unasked.
-- Rows match on an event's time as well as its id, since `airflow db reset` starts the ids again.
--
-- A parameter named `mark` is the common prefix of the names that hold one Dag's mark, such as v_mark or :mark.

-- name: variables(mark)
{{mark}}_since, {{mark}}_event_at time;
{{mark}}_event_id, {{mark}}_alias_event_id, {{mark}}_max_id_linked_by_airflow integer;
{{mark}}_assets text;
{{mark}}_has_aliases boolean;

-- name: read(dag_id, mark)
-- Locks the mark, and reads it with today's schedule.
SELECT since, event_at, event_id, alias_event_id, shared_up_to
FROM asset_link_mark WHERE dag_id = {{dag_id}} {{steps.for_update()}}
INTO {{mark}}_since, {{mark}}_event_at, {{mark}}_event_id, {{mark}}_alias_event_id, {{mark}}_max_id_linked_by_airflow;

SELECT {{spelling.json_list(item="asset_id")}}, {{model/subscriptions.condition_has(dag_id, kind="alias")}}
FROM (
  {{model/subscriptions.assets(dag_id)}}
) AS assets
INTO {{mark}}_assets, {{mark}}_has_aliases;

-- name: start(dag_id, run_after, catchup)
-- Where a new mark starts: where Airflow's window would for a run at that time.
COALESCE(
  {{scans.previous_run(dag_id, run_after)}},
  CASE WHEN NOT {{catchup}} THEN {{model/subscriptions.since(dag_id)}} END,
  {{times.beginning_of_time()}}
)

-- name: of_dag(dag_id, column)
(SELECT {{column}} FROM asset_link_mark AS mark WHERE mark.dag_id = {{dag_id}})

-- name: has_its_run()
-- Whether the last run that the row `mark` covers is still there. SQLite gives a deleted run's id to the next one.
((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE

-- name: covers_run()
-- Whether the dag_run row `run` has been linked by us, or recorded. Once the mark's own run is gone, SQLite may have used
-- its ids again, and on 3.4 a replay's run_after is old. Clearing a run resets queued_at, and created_at came with 3.2.
((
  SELECT run.id <= mark.dag_run_id AND ({{has_its_run()}} OR (
    run.id < mark.dag_run_id AND run.run_after <= mark.run_after
    AND (run.queued_at > mark.linked_at AND {{model/releases.later_column(
      table="dag_run", column="created_at", key="id", value="run.id", otherwise=times.beginning_of_time())}} > mark.linked_at) IS NOT TRUE
  ))
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = run.dag_id
) IS TRUE)

-- name: is_of_a_deleted_dag(dag_id, other_than)
-- Of the row `mark`, leaving the run `other_than` aside. Airflow deletes a Dag's runs, schedule and versions with it.
-- A broken file costs it only the schedule.
CASE
  WHEN {{has_its_run()}} OR {{model/subscriptions.oldest_row_at(dag_id)}} <= mark.linked_at THEN FALSE
  ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = {{dag_id}}) > mark.linked_at
    AND NOT EXISTS (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} AND id <> {{other_than}} AND queued_at <= mark.linked_at)
END IS TRUE

-- name: is_redefined(dag_id)
-- Whether the Dag has a version that is newer than the last run that moved the row `mark`.
((SELECT created_at FROM dag_version WHERE dag_id = {{dag_id}} ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE

-- name: cannot_cover()
-- Why the dag_run row `run` can move no mark, or NULL.
CASE
  WHEN run.run_type NOT IN ('asset_triggered', 'scheduled') THEN 'the run is neither asset-triggered nor asset-gated'
  WHEN partition_key IS NOT NULL THEN 'the run is partitioned, and the key log is its record'
END

-- name: is_behind(event_id, event_at, mark_at, mark_id, alias_mark_id)
-- Whether a mark has passed the event, both among its assets' events and among its aliases'.
({{event_at}}, {{event_id}}) <= ({{mark_at}}, {{mark_id}}) AND {{event_id}} <= {{alias_mark_id}}

-- name: has_passed(mark, event_id, event_at)
({{is_behind(event_id, event_at, mark_at="{{mark}}_event_at", mark_id="{{mark}}_event_id", alias_mark_id="{{mark}}_alias_event_id")}})

-- name: state(dag_id, event_id, event_at)
-- NULL if the Dag has no mark, or the event is from before it.
COALESCE({{exception(dag_id, event_id, event_at, column="state")}}, (
  SELECT CASE
    WHEN {{model/pauses.has_event(dag_id, event_id, event_at)}} THEN 'owed'
    WHEN {{is_behind(event_id, event_at, mark_at="mark.event_at", mark_id="mark.event_id", alias_mark_id="mark.alias_event_id")}} THEN 'delivered'
    ELSE 'waiting'
  END
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = {{dag_id}} AND {{event_at}} > mark.since
))

-- name: was_delivered(state)
({{state}} IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE

-- name: is_owed(state, event_at, last_run)
-- Of an event that no run links. A Dag's mark starts at its last run.
COALESCE({{state}} IN ('waiting', 'owed'), {{event_at}} > {{last_run}}, TRUE)

-- name: exception(dag_id, event_id, event_at, column)
(SELECT {{column}} FROM asset_link_exception AS noted
  WHERE noted.dag_id = {{dag_id}} AND noted.event_at = {{times.as_key(time=event_at)}} AND noted.event_id = {{event_id}})

-- name: is_asked_again(dag_id, event_id, event_at)
-- Whether it is owed even if a run has it.
({{exception(dag_id, event_id, event_at, column="state = 'owed' AND again_at IS NOT NULL")}} IS TRUE)

-- name: asked_before(time)
-- An exception's again_at, once a run of that time has the event. It is by the database's clock, and is compared with the run's end.
CASE WHEN again_at > {{time}} THEN {{time}} ELSE again_at END

-- name: is_undelivered_or_replayed(dag_id)
-- Whether no run of the Dag has the event `e`, or it has been asked for again.
(NOT {{model/runs.is_consumed(dag_id)}}/* if has_record */ OR {{is_asked_again(dag_id, event_id="e.id", event_at="e.timestamp")}}/* end has_record */)

-- name: is_dismissed(dag_id, event_id, event_at)
((
  SELECT 1 FROM asset_link_dismissal AS dismissal
  WHERE dismissal.dag_id = {{dag_id}} AND dismissal.event_at = {{times.as_key(time=event_at)}} AND dismissal.event_id = {{event_id}}
) IS NOT NULL)

-- name: add_exceptions(rows, state, dag_run_id)
-- Leaves alone those that are there. `rows` has a dag_id, and the id and timestamp of an event.
{{insert(rows, state, dag_run_id)}}
{{steps.unless_there(table="asset_link_exception", column="state")}}

-- name: set_exceptions(rows, state, dag_run_id)
-- The same, and changes those that are there.
{{insert(rows, state, dag_run_id)}}
{{steps.or_update(key="dag_id, event_at, event_id", assignments="state = {{state}}, dag_run_id = {{dag_run_id}}")}}

-- name: insert(rows, state, dag_run_id)
INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT chosen.dag_id, chosen.timestamp, chosen.id, {{state}}, {{dag_run_id}}
FROM (
  {{rows}}
) AS chosen

-- name: rows_for(dag_id, events)
-- Such rows, from the id and timestamp of some events.
SELECT {{dag_id}} AS dag_id, own.id, own.timestamp
FROM (
  {{events}}
) AS own

-- name: rows_for_list(dag_id, ids)
-- The same, from a JSON array of ids.
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp FROM {{scans.events_of(ids=spelling.numbers(array=ids))}}

-- name: delete_unlocked_exceptions(condition)
{{steps.delete_unlocked(table="asset_link_exception", key="dag_id, event_at, event_id", condition)}}

-- name: link_variables(links)
{{links}}_count, {{links}}_highest_id, {{links}}_pass_id, {{links}}_pass_alias_id integer;
{{links}}_made_at, {{links}}_oldest_at, {{links}}_newest_at, {{links}}_pass_at time;

-- name: measure_links(dag_run_id, event_ids, swept_id, links)
-- How far the links of runs up to this one take the mark. It passes only what has been swept, so it stays put if the sweep was not ours.
SELECT {{model/runs.made_at(dag_run_id)}} INTO {{links}}_made_at;
SELECT COUNT(*), MIN(e.timestamp), MAX(e.timestamp), MAX(e.id),
  MAX(CASE WHEN e.id <= {{swept_id}} THEN {{unless_in_the_future(time="e.timestamp", now="{{links}}_made_at")}} END), {{spelling.highest_id()}},
  COALESCE(MAX(CASE WHEN e.id <= {{swept_id}} THEN e.id END), 0)
FROM {{scans.events_of(ids=event_ids)}}
INTO {{links}}_count, {{links}}_oldest_at, {{links}}_newest_at, {{links}}_highest_id, {{links}}_pass_at, {{links}}_pass_id, {{links}}_pass_alias_id;

-- name: unless_in_the_future(time, now)
-- A timestamp from the future must not take the mark with it. A producer's clock may be a minute ahead.
CASE WHEN {{time}} <= {{times.seconds_before(time=now, seconds="(-60)")}} THEN {{time}} ELSE {{now}} END

-- name: sweep_batch()
-- So many events take about a hundredth of a second to sweep.
10000
