-- What a scheduler does between its steps, in a short transaction that waits for no lock.

-- name: asset_link_tend()
-- A scheduler's round between its steps. It sweeps, notes the rule in use, gives one Dag back the queue rows that were
-- taken too soon, and names one run that Airflow has linked alone. Record that run, commit, and call again while there is more.
PROCEDURE (rule text, lookback_seconds count) RETURNS (run_to_record integer, more boolean)
DECLARE
  {{guards.variables()}}
  {{rules/sweep.progress_variables()}}
  v_now time;
  v_lowest_id, v_checked_run_id, v_highest_run_id, v_missed_run_id, v_run_to_record integer;
  v_pruned_below integer;
  v_is_behind, v_has_leftovers, v_has_unqueued, v_has_rows_to_give, v_was_away, v_may_have_teams, v_queue_names_events boolean;
BEGIN
  {{steps.refuse(
    if="p_rule NOT IN ('unconsumed', 'window', 'queue', 'stock')", code="002", message="rule must be unconsumed, window, queue or stock")}}
  {{guards.require_fresh_snapshots(rule="tend")}}
  {{steps.take_write_lock()}}

  {{steps.all_or_nothing(statements=statements(dag_id=guards.dag_id()))}}
  RETURN {{answer()}};
END

-- name: statements(dag_id)
{{rules/sweep.call(most_events=rules/sweep.batch())}}

SELECT {{times.in_utc()}} {{times.clock()}}, p_rule = 'queue' AND {{was_away()}}, FALSE, FALSE, FALSE
INTO v_now, v_was_away, v_has_unqueued, v_may_have_teams, v_queue_names_events;
-- The notes are the only sign of an absence, which takes the sweep's lock to make up for.
IF v_swept_id IS NOT NULL OR NOT v_was_away THEN
  {{steps.unless_blocked(name="note", statements=note_rule())}}
END IF;

IF v_swept_id IS NOT NULL THEN
  SELECT
    COALESCE((SELECT MIN(id) FROM asset_event), v_swept_id + 1),
    (SELECT MAX(id) FROM asset_event) > v_swept_id + 100,
    (SELECT COALESCE(MAX(id), 0) FROM dag_run),
    checked_run_id,
    pruned_below
  FROM asset_link_progress
  INTO v_lowest_id, v_is_behind, v_highest_run_id, v_checked_run_id, v_pruned_below;

  {{forget_cleaned_events()}}
  {{find_missed_run()}}
  IF v_was_away THEN
    {{note_unqueued_replays()}}
  END IF;

  -- A run that has yet to be recorded may have had a replay.
  SELECT EXISTS (SELECT 1 FROM asset_link_unqueued)
    AND (p_rule = 'unconsumed' OR (p_rule = 'queue' AND v_missed_run_id IS NULL AND v_checked_run_id >= v_highest_run_id - 100))
  INTO v_has_rows_to_give;
  IF v_has_rows_to_give THEN
    {{lock_unqueued_dag()}}
    {{guards.find_column(table="dag_schedule_asset_reference", column="allow_producer_teams", into="v_may_have_teams")}}
    {{guards.find_column(table="asset_dag_run_queue", column="asset_event_id", into="v_queue_names_events")}}
  END IF;
END IF;

IF v_has_unqueued AND NOT v_may_have_teams THEN
  {{give_back(dag_id, is_allowed="TRUE")}}
END IF;
{{steps.return_unless(condition="v_may_have_teams", answer=answer())}}
-- Statements of their own, since the first must prepare on releases that lack these tables and columns.
IF v_has_unqueued AND v_may_have_teams AND NOT v_queue_names_events THEN
  {{give_back(dag_id, is_allowed=is_allowed(dag_id))}}
END IF;
{{steps.return_unless(condition="v_queue_names_events", answer=answer())}}
IF v_has_unqueued AND v_queue_names_events THEN
  {{give_back_replays(dag_id)}}
END IF;

-- name: is_allowed(dag_id)
(NOT EXISTS ({{rules/teams.exist()}}) OR {{rules/teams.allowed(dag_id, event_id="e.id")}})

-- name: answer()
-- `more` says that another call would find work at once.
SELECT v_run_to_record AS run_to_record,
  (v_is_behind OR v_has_unqueued OR v_run_to_record IS NOT NULL OR v_checked_run_id < v_highest_run_id - 100) IS TRUE AS more

-- name: note_rule()
{{steps.lock_at_once(table="asset_link_scheduler", condition="TRUE")}}
INSERT {{times.in_utc()}} INTO asset_link_scheduler (rule, noted_at)
SELECT p_rule, v_now
{{steps.or_update(key="rule", assignments="noted_at = v_now")}};
DELETE {{times.in_utc()}} FROM asset_link_scheduler WHERE noted_at < {{times.seconds_before(time="v_now", seconds=note_seconds())}};

-- name: note_seconds()
-- A scheduler renews its note far more often than this.
60

-- name: was_away()
-- Whether Airflow may have had 3.4's queue to itself since the last round.
(
  EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'stock')
  OR NOT EXISTS (SELECT 1 FROM asset_link_scheduler WHERE noted_at > {{times.seconds_before(time=times.clock(), seconds="10")}})
)

-- name: gives_back()
-- Under Airflow's own rule, a queue row that was given back could make an empty run.
EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'unconsumed')

-- name: forget_cleaned_events()
IF v_pruned_below <> v_lowest_id THEN
  {{rules/marks.delete_unlocked(condition="event_id < v_lowest_id")}}
  {{delete_unqueued(condition="event_id < v_lowest_id")}}
  {{rules/outcomes.delete_unlocked(condition="last_event_id < v_lowest_id")}}
  -- Rows that were locked wait for a later round.
  SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE event_id < v_lowest_id)
    OR EXISTS (SELECT 1 FROM asset_link_unqueued WHERE event_id < v_lowest_id)
    OR EXISTS (SELECT 1 FROM asset_link_failed_run WHERE last_event_id < v_lowest_id)
  INTO v_has_leftovers;
  UPDATE asset_link_progress SET pruned_below = v_lowest_id WHERE id = 1 AND NOT v_has_leftovers;
END IF;

-- name: delete_unqueued(condition)
{{steps.delete_unlocked(table="asset_link_unqueued", key="dag_id, event_id", condition)}}

-- name: find_missed_run()
-- A run that Airflow has linked alone since the first call. The newest hundred are looked at again, as some may commit late.
SELECT LEAST(COALESCE(v_checked_run_id, v_highest_run_id), v_highest_run_id) INTO v_checked_run_id;
SELECT {{times.in_utc()}} (
  SELECT run.id
  FROM dag_run AS run
  WHERE run.id > v_checked_run_id AND run.id <= v_checked_run_id + {{rules/sweep.batch()}}
    AND CASE WHEN run.run_type = 'asset_triggered' AND NOT {{rules/marks.takes_in_run()}} THEN
      {{rules/releases.later_column(table="dag_run", column="partition_key", key="id", value="run.id", otherwise="NULL")}} IS NULL
      AND (SELECT 1 FROM dag WHERE dag_id = run.dag_id) = 1
    END
  ORDER BY run.id
  LIMIT 1
)
INTO v_missed_run_id;
SELECT GREATEST(v_checked_run_id, LEAST(
  COALESCE(v_missed_run_id - 1, v_checked_run_id + {{rules/sweep.batch()}}), v_highest_run_id - 100))
INTO v_checked_run_id;
UPDATE asset_link_progress SET checked_run_id = v_checked_run_id WHERE COALESCE(checked_run_id, -1) <> v_checked_run_id;

IF v_missed_run_id IS NOT NULL THEN
  -- It stays locked, with its Dag, for the caller to record. If it cannot be, another call at once would do no better.
  SELECT run.id
  FROM dag_run AS run
  {{scans.join_in_this_order()}} dag ON dag.dag_id = run.dag_id
  WHERE run.id = v_missed_run_id AND p_rule <> 'stock' AND v_is_behind IS NOT TRUE {{steps.for_update_skip_locked()}}
  INTO v_run_to_record;
  SELECT v_highest_run_id INTO v_checked_run_id;
END IF;

-- name: lacks_its_row(dag_id, event, linked_at)
-- Whether a run may have taken the event's queue row. For one that came long after the last run, or in a pause, Airflow chose to
-- write none, or a user has deleted it. The minutes are for the time between a run's making and its commit.
CASE WHEN {{event}}.timestamp <= {{times.seconds_before(time=linked_at, seconds="(-300)")}}
  AND (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = {{event}}.asset_id AND target_dag_id = {{dag_id}} LIMIT 1) IS NULL
THEN
  ({{event}}.timestamp <= {{linked_at}} OR (SELECT is_paused FROM dag WHERE dag_id = {{dag_id}}) IS NOT TRUE)
  AND {{rules/releases.later_column(table="asset_event", column="partition_key", key="id", value="{{event}}.id", otherwise="NULL")}} IS NULL
END

-- name: lock_unqueued_dag()
-- A producer that is queueing for the Dag shares a lock on its row. So with this one, we can be in no producer's way.
SELECT {{guards.dag_id_to_keep(dag_id="dag.dag_id")}}, TRUE
FROM asset_link_unqueued AS unqueued
{{scans.join_in_this_order()}} dag ON dag.dag_id = {{spelling.as_airflows(text="unqueued.dag_id")}}
LIMIT 1 {{steps.lock_or_skip(table="unqueued, dag")}}
INTO {{guards.dag_variable()}}, v_has_unqueued;

-- name: give_back(dag_id, is_allowed)
INSERT {{times.in_utc()}} INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
SELECT DISTINCT e.asset_id, {{dag_id}}, v_now
FROM {{scans.events_of(ids="SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = {{dag_id}}")}}
WHERE {{rules/marks.state(dag_id, event_id="e.id", event_at="e.timestamp")}} IN ('waiting', 'owed')
  AND {{rules/replay.is_wanted(dag_id)}}
  AND {{rules/common.has_its_asset()}} AND NOT {{rules/releases.is_partitioned(dag_id)}}
  AND {{is_allowed}}
{{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
{{delete_unqueued(condition="dag_id = {{dag_id}}")}}

-- name: note_unqueued_replays()
-- Left to itself, Airflow 3.4 deletes the queue row of any event that a run has had.
INSERT {{times.in_utc()}} INTO asset_link_unqueued (dag_id, event_id)
SELECT noted.dag_id, e.id
FROM dag
{{scans.join_in_this_order()}} asset_link_exception AS noted ON noted.state = 'owed' AND noted.dag_id = dag.dag_id
{{scans.join_event(event_id="noted.event_id")}}
WHERE noted.again_at IS NOT NULL AND e.timestamp = noted.event_at AND {{rules/common.has_its_asset()}}
  AND NOT {{rules/releases.queued(dag_id="dag.dag_id", event_id="e.id")}}
  AND (SELECT 1 FROM asset_link_unqueued WHERE dag_id = noted.dag_id AND event_id = e.id) IS NULL
{{steps.unless_there(table="asset_link_unqueued", column="event_id")}};

-- name: give_back_replays(dag_id)
INSERT {{times.in_utc()}} INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
SELECT e.asset_id, {{dag_id}}, v_now, e.id
FROM {{scans.events_of(ids="SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = {{dag_id}}")}}
WHERE {{rules/marks.is_asked_again(dag_id, event_id="e.id", event_at="e.timestamp")}} AND {{rules/common.has_its_asset()}}
{{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
{{delete_unqueued(condition="dag_id = {{dag_id}}")}}
