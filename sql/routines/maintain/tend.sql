-- What a scheduler does between its steps, in a short transaction that waits for no lock.

-- name: asset_link_tend()
-- A scheduler's round between its steps. It sweeps, notes the rule in use, gives one Dag back the queue rows that were
-- taken too soon, and names one run that Airflow has linked alone. Record that run, commit, and call again while there is more.
PROCEDURE (rule text, lookback_seconds count) RETURNS (run_to_record integer, more boolean)
DECLARE
  v_dag_id dag;
  v_now time;
  v_swept_id, v_highest_event_id, v_ended_pause_id, v_checked_run_id, v_page_end, v_highest_run_id, v_missed_run_id, v_run_to_record integer;
  v_is_behind, v_has_more_gaps, v_has_unqueued, v_has_rows_to_give, v_may_have_teams, v_queue_names_events boolean;
  v_was_away, v_was_upgraded, v_has_lost_its_schedule boolean;
  v_event_ids text;
BEGIN
  {{steps.refuse(
    if="p_rule NOT IN ('unconsumed', 'window', 'queue', 'stock')", code="002", message="rule must be unconsumed, window, queue or stock")}}
  {{guards.require_fresh_snapshots(rule="tend")}}
  {{steps.take_write_lock()}}

  CALL try_to_sweep(p_lookback_seconds, {{model/mark.sweep_batch()}}, v_swept_id);

  -- 1. Note the rule. The notes are the only sign that Airflow may have had 3.4's queue to itself since the last round,
  -- and making up for that takes the sweep's lock.
  SELECT {{times.clock()}}, p_rule = 'queue' AND (
    EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule IN ('stock', 'unconsumed'))
    OR NOT EXISTS (SELECT 1 FROM asset_link_scheduler WHERE noted_at > {{times.seconds_before(time=times.clock(), seconds="10")}})
  ), {{model/requeuing.default_rule_is_active()}}, FALSE, FALSE, FALSE
  INTO v_now, v_was_away, v_was_upgraded, v_has_unqueued, v_may_have_teams, v_queue_names_events;
  IF v_swept_id IS NOT NULL OR NOT v_was_away THEN
    {{steps.begin_unless_blocked(name="note")}}
    {{steps.lock_at_once(table="asset_link_scheduler", condition="TRUE")}}
    INSERT INTO asset_link_scheduler (rule, noted_at)
    SELECT p_rule, v_now
    {{steps.or_update(key="rule", assignments="noted_at = v_now")}};
    DELETE FROM asset_link_scheduler
    WHERE noted_at < {{times.seconds_before(time="v_now", seconds=model/requeuing.seconds_that_a_rule_stays_noted())}}
      OR (rule = 'unconsumed' AND p_rule = 'queue');
    {{steps.end_unless_blocked()}}
  END IF;

  IF v_swept_id IS NOT NULL THEN
    SELECT (SELECT MAX(id) FROM asset_event) > v_swept_id + 100, (SELECT COALESCE(MAX(id), 0) FROM asset_event),
      (SELECT COALESCE(MAX(id), 0) FROM dag_run), checked_run_id
    FROM asset_link_progress
    INTO v_is_behind, v_highest_event_id, v_highest_run_id, v_checked_run_id;

    -- 2. Stop watching the ids that no producer will commit.
    CALL forget_gaps(v_has_more_gaps);

    -- 3. Find a run that Airflow has linked alone since the first call. The newest hundred are looked at again, as some may commit late.
    SELECT LEAST(COALESCE(v_checked_run_id, v_highest_run_id), v_highest_run_id) INTO v_checked_run_id;
    SELECT COALESCE(MIN(id), v_checked_run_id) + {{runs_in_a_page()}} FROM dag_run WHERE id > v_checked_run_id INTO v_page_end;
    SELECT (
      SELECT run.id
      FROM dag_run AS run
      WHERE run.id > v_checked_run_id AND run.id <= v_page_end
        AND CASE WHEN run.run_type = 'asset_triggered' AND NOT {{model/mark.covers_run()}} THEN
          {{model/releases.later_column(table="dag_run", column="partition_key", key="id", value="run.id", otherwise="NULL")}} IS NULL
          AND (SELECT 1 FROM dag WHERE dag_id = run.dag_id) = 1
        END
      ORDER BY run.id
      LIMIT 1
    )
    INTO v_missed_run_id;
    SELECT GREATEST(v_checked_run_id, LEAST(COALESCE(v_missed_run_id - 1, v_page_end), v_highest_run_id - 100))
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

    -- 4. Left to itself, Airflow 3.4 deletes the queue row of any event that a run has had, and so those of replays.
    -- And the upgrade to it queues nothing that is older than a Dag's last run.
    IF v_was_away THEN
      INSERT INTO asset_link_unqueued (dag_id, event_id)
      SELECT noted.dag_id, e.id
      FROM dag
      {{scans.join_in_this_order()}} asset_link_exception AS noted ON noted.state = 'owed' AND noted.dag_id = dag.dag_id
      {{scans.join_event(event_id="noted.event_id")}}
      WHERE (noted.again_at IS NOT NULL OR v_was_upgraded) AND e.timestamp = noted.event_at AND {{model/subscriptions.has_its_asset()}}
        AND NOT {{model/releases.queued(dag_id="dag.dag_id", event_id="e.id")}}
        AND (SELECT 1 FROM asset_link_unqueued WHERE dag_id = noted.dag_id AND event_id = e.id) IS NULL
      {{steps.unless_there(table="asset_link_unqueued", column="event_id")}};
    END IF;

    -- 5. Note that a Dag has been taken off its assets, or a schedule that is put back would look like a broken file that was
    -- mended. Airflow numbers versions by time. Events that still wait keep the assets on the mark, and so come with the schedule.
    SELECT latest.dag_id, TRUE
    FROM (SELECT dag_id, created_at FROM dag_version ORDER BY id DESC LIMIT 20) AS latest
    WHERE (
        SELECT COALESCE({{spelling.json_text(json="asset_expression")}}, 'null') = 'null' AND (is_stale OR has_import_errors) IS NOT TRUE
        FROM dag WHERE dag.dag_id = latest.dag_id
      )
      AND {{model/mark.of_dag(dag_id="latest.dag_id", column="asset_ids <> '[]' AND linked_at < latest.created_at")}}
    LIMIT 1
    INTO v_dag_id, v_has_lost_its_schedule;
    IF v_has_lost_its_schedule THEN
      SELECT NOT EXISTS ({{model/schedule_changes.still_waiting(dag_id="v_dag_id")}})
        AND {{model/subscriptions.oldest_row_at(dag_id="v_dag_id")}} IS NULL
        AND (SELECT 1 FROM asset_link_mark WHERE dag_id = v_dag_id {{steps.for_update_skip_locked()}}) = 1
      INTO v_has_lost_its_schedule;
      IF v_has_lost_its_schedule THEN
        UPDATE asset_link_mark SET asset_ids = '[]' WHERE dag_id = v_dag_id;
      END IF;
    END IF;

    -- 6. Note that one Dag's pause has ended.
    IF p_rule = 'queue' THEN
      SELECT pause.dag_id, pause.first_id
      FROM asset_link_seen_pause AS pause
      WHERE pause.last_id = {{spelling.highest_id()}}
        AND (SELECT is_paused FROM dag WHERE dag.dag_id = {{spelling.as_airflows(text="pause.dag_id")}}) IS FALSE
        AND NOT {{model/releases.dag_flag(dag_id=spelling.as_airflows(text="pause.dag_id"), column="is_draining")}}
      LIMIT 1 {{steps.for_update_skip_locked()}}
      INTO v_dag_id, v_ended_pause_id;
    END IF;
    IF v_ended_pause_id IS NOT NULL THEN
      UPDATE asset_link_seen_pause SET last_id = v_highest_event_id WHERE dag_id = v_dag_id AND first_id = v_ended_pause_id;
    END IF;

    -- 7. Give one Dag its queue rows back. A run that has yet to be recorded may have had a replay.
    SELECT EXISTS (SELECT 1 FROM asset_link_unqueued)
      AND (p_rule = 'unconsumed' OR (p_rule = 'queue' AND v_missed_run_id IS NULL AND v_checked_run_id >= v_highest_run_id - 100))
    INTO v_has_rows_to_give;
    IF v_has_rows_to_give THEN
      -- A producer that is queueing for the Dag shares a lock on its row. So with this one, we can be in no producer's way.
      SELECT dag.dag_id, TRUE
      FROM asset_link_unqueued AS unqueued
      {{scans.join_in_this_order()}} dag ON dag.dag_id = {{spelling.as_airflows(text="unqueued.dag_id")}}
      LIMIT 1 {{steps.lock_or_skip(table="unqueued, dag")}}
      INTO v_dag_id, v_has_unqueued;
      {{model/releases.find_teams(into="v_may_have_teams")}}
      {{model/releases.find_queue_of_events(into="v_queue_names_events")}}
    END IF;
  END IF;

  IF v_has_unqueued THEN
    SELECT {{spelling.json_list(item="id")}}
    FROM (
      SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = v_dag_id
      UNION
      {{overtaken(dag_id="v_dag_id")}}
    ) AS unqueued
    INTO v_event_ids;
  END IF;

  -- A statement for each kind of release, since one must not name tables or columns that its release lacks.
  IF v_has_unqueued AND NOT v_may_have_teams THEN
    {{give_back(dag_id="v_dag_id", event_ids="v_event_ids", now="v_now", is_allowed="TRUE")}};
    {{delete_unqueued(condition="dag_id = v_dag_id")}}
  END IF;
  {{steps.stop_unless(condition="v_may_have_teams")}}
  IF v_has_unqueued AND v_may_have_teams AND NOT v_queue_names_events THEN
    {{give_back(dag_id="v_dag_id", event_ids="v_event_ids", now="v_now", is_allowed=model/teams.allowed_if_any(dag_id="v_dag_id", event_id="e.id"))}};
    {{delete_unqueued(condition="dag_id = v_dag_id")}}
  END IF;
  {{steps.stop_unless(condition="v_queue_names_events")}}
  IF v_has_unqueued AND v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, v_dag_id, v_now, e.id
    FROM {{scans.events_of(ids=spelling.numbers(array="v_event_ids"))}}
    WHERE {{model/mark.exception(dag_id="v_dag_id", event_id="e.id", event_at="e.timestamp", column=model/owed.is_due(dag_id="v_dag_id"))}}
      AND {{model/subscriptions.has_its_asset()}}
    {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
    {{delete_unqueued(condition="dag_id = v_dag_id")}}
  END IF;

  -- `more` says that another call would find work at once.
  RETURN SELECT v_run_to_record AS run_to_record,
    (v_is_behind OR v_has_more_gaps OR v_has_unqueued OR v_ended_pause_id IS NOT NULL
      OR v_run_to_record IS NOT NULL OR v_checked_run_id < v_highest_run_id - 100) IS TRUE AS more;
END

-- name: runs_in_a_page()
2000

-- name: overtaken(dag_id)
-- An event in asset_link_unqueued stands for the earlier ones of its asset. Where a run has taken it ahead of the sweep,
-- they may have committed only after that run. These are their ids.
SELECT e.id
FROM (
  {{scans.events_in(ranges=taken_early(dag_id))}}
) AS e
WHERE e.id < e.taken_id AND {{model/subscriptions.reaches(dag_id)}}
UNION
SELECT id FROM ({{model/owed.exceptions(dag_id, condition="EXISTS ({{taken_early(dag_id)}})")}}) AS late

-- name: taken_early(dag_id)
SELECT e.id AS taken_id, e.asset_id, {{model/mark.of_dag(dag_id, column="event_at")}} AS since, {{times.end_of_time()}} AS until
FROM {{scans.events_of(ids="SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = {{dag_id}}")}}
WHERE {{model/mark.exception(dag_id, event_id="e.id", event_at="e.timestamp", column="state")}} = 'delivered'

-- name: delete_unqueued(condition)
{{steps.delete_unlocked(table="asset_link_unqueued", key="dag_id, event_id", condition)}}

-- name: give_back(dag_id, event_ids, now, is_allowed)
INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
SELECT DISTINCT e.asset_id, {{dag_id}}, {{now}}
FROM {{scans.events_of(ids=spelling.numbers(array=event_ids))}}
WHERE {{model/mark.state(dag_id, event_id="e.id", event_at="e.timestamp")}} IN ('waiting', 'owed')
  AND {{model/mark.is_undelivered_or_replayed(dag_id)}}
  AND {{model/subscriptions.has_its_asset()}} AND NOT {{model/releases.is_partitioned(dag_id)}}
  AND {{is_allowed}}
{{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}}
