-- name: asset_link_record()
-- Moves a Dag's mark past a run that Airflow's own rule has linked, and past the Dag's later runs. What they left out
-- is noted as owed or as a pause, and what they repeated as doubled. Call it in the transaction that links the run.
PROCEDURE (dag_run_id id, lookback_seconds count) RETURNS (recorded boolean)
DECLARE
  v_dag_id dag;
  v_run_after time;
  v_swept_id, v_last_run_id integer;
  v_run_is_new, v_follows_a_pause, v_has_pauses, v_may_repeat, v_may_lack_rows, v_has_passed_a_replay boolean;
  {{model/mark.variables(mark="v_mark")}}
  {{model/mark.link_variables(links="v_links")}}
BEGIN
  {{guards.require_any_transaction()}}
  {{guards.require_run(
    dag_run_id="p_dag_run_id", misfit=model/runs.misfit(dag_run_id="p_dag_run_id", reason=model/mark.cannot_cover()), into="v_dag_id, v_run_after")}}

  CALL open_mark(
    p_dag_run_id, v_dag_id, FALSE, p_lookback_seconds,
    SELECT COUNT(*) FROM ({{model/runs.event_ids(dag_run_id="p_dag_run_id")}}) AS links, v_run_is_new, v_swept_id, v_mark);

  SELECT MAX(run.id) FROM dag_run AS run WHERE {{is_this_or_later(dag_id="v_dag_id", dag_run_id="p_dag_run_id")}} INTO v_last_run_id;
  {{model/mark.measure_links(
    dag_run_id="v_last_run_id", event_ids=event_ids(dag_id="v_dag_id", dag_run_id="p_dag_run_id"), swept_id="v_swept_id", links="v_links")}}

  CALL note_pause(p_dag_run_id, v_dag_id, v_run_is_new, v_mark, v_links, {{is_linked(dag_id="v_dag_id", dag_run_id="p_dag_run_id")}}, v_follows_a_pause);

  SELECT v_links_oldest_at <= v_mark_event_at OR EXISTS (
    SELECT 1 FROM asset_link_exception WHERE dag_id = v_dag_id AND event_at BETWEEN v_links_oldest_at AND v_links_newest_at
  ), EXISTS (SELECT 1 FROM asset_link_pause WHERE dag_id = v_dag_id)
  INTO v_may_repeat, v_has_pauses;
  -- They were owed until now.
  IF v_has_pauses THEN
    {{model/mark.add_exceptions(rows=within_pauses(dag_id="v_dag_id", dag_run_id="p_dag_run_id"), state="'owed'", dag_run_id="NULL")}};
  END IF;
  IF v_run_is_new AND v_swept_id IS NOT NULL AND v_may_repeat THEN
    {{model/mark.set_exceptions(
      rows=repeated(dag_id="v_dag_id", dag_run_id="p_dag_run_id", mark="v_mark"), state="'doubled'", dag_run_id="p_dag_run_id")}};
  END IF;

  -- What the mark is about to pass, and no run has.
  IF NOT v_follows_a_pause THEN
    {{model/mark.add_exceptions(state="'owed'", dag_run_id="NULL", rows=model/mark.rows_for(dag_id="v_dag_id", events=model/owed.beyond_mark(
      dag_id="v_dag_id", mark="v_mark", until="COALESCE(v_links_pass_at, v_mark_since)", until_id="v_links_pass_alias_id",
      is_left_out=is_linked(dag_id="v_dag_id", dag_run_id="p_dag_run_id"))))}};
  END IF;

  -- Until a replay is delivered, its exception names any run that was made before it was asked for and had yet to be recorded.
  CALL move_mark(
    v_dag_id, p_dag_run_id, v_last_run_id, v_run_is_new, TRUE, v_swept_id, v_mark, v_links,
    {{event_ids(dag_id="v_dag_id", dag_run_id="p_dag_run_id")}},
    v_run_is_new AND {{model/runs.in_run(
      dag_id="v_dag_id", event_id="asset_link_exception.event_id",
      that="holder.id >= p_dag_run_id AND holder.id > COALESCE(asset_link_exception.dag_run_id, 0)")}});

  -- One queue row brings all that a Dag is owed, unless its condition needs several.
  SELECT {{model/requeuing.default_rule_is_active()}} AND v_run_is_new AND (
    {{model/subscriptions.needs_several_assets(dag_id="v_dag_id")}} IS TRUE
    OR NOT EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = v_dag_id)
  ), EXISTS ({{replays_before(dag_id="v_dag_id", time="v_links_oldest_at")}}) AND EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'queue')
  INTO v_may_lack_rows, v_has_passed_a_replay;
  IF v_may_lack_rows THEN
    INSERT INTO asset_link_unqueued (dag_id, event_id)
    SELECT v_dag_id, MAX(e.id)
    FROM {{scans.events_of(ids=still_owed(dag_id="v_dag_id", mark="v_mark"))}}
    WHERE {{model/requeuing.lacks_its_row(dag_id="v_dag_id", event="e", linked_at=model/mark.of_dag(dag_id="v_dag_id", column="linked_at"))}}
    GROUP BY e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
    {{steps.unless_there(table="asset_link_unqueued", column="event_id")}};
  END IF;
  -- On 3.4 a replay needs a queue row of its own, and Airflow deletes that with the schedule's row, as for a broken Dag file.
  IF v_has_passed_a_replay THEN
    INSERT INTO asset_link_unqueued (dag_id, event_id)
    SELECT v_dag_id, replay.event_id
    FROM ({{replays_before(dag_id="v_dag_id", time="v_links_oldest_at")}}) AS replay
    WHERE NOT {{model/releases.queued(dag_id="v_dag_id", event_id="replay.event_id")}}
    {{steps.unless_there(table="asset_link_unqueued", column="event_id")}};
  END IF;
  RETURN SELECT TRUE AS recorded;
END

-- name: is_this_or_later(dag_id, dag_run_id)
-- A scheduler records a Dag's runs from a fault all at once.
run.id >= {{dag_run_id}} AND COALESCE(run.dag_id, '') = {{dag_id}} AND run.run_type IN ('asset_triggered', 'scheduled')

-- name: event_ids(dag_id, dag_run_id)
SELECT DISTINCT link.event_id AS id
FROM dag_run AS run
{{scans.join_links_of_run(dag_run_id="run.id")}}
WHERE {{is_this_or_later(dag_id, dag_run_id)}}

-- name: within_pauses(dag_id, dag_run_id)
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{scans.events_of(ids=event_ids(dag_id, dag_run_id))}}
WHERE {{model/pauses.has_event(dag_id, event_id="e.id", event_at="e.timestamp")}}

-- name: repeated(dag_id, dag_run_id, mark)
-- Those of the runs' events that the Dag had had before.
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{scans.events_of(ids=event_ids(dag_id, dag_run_id))}}
WHERE COALESCE(
  {{model/mark.exception(dag_id, event_id="e.id", event_at="e.timestamp", column=was_in_an_earlier_run(dag_run_id))}},
  -- The mark says nothing of an event that the sweep has yet to see, or whose asset joined the schedule later.
  CASE WHEN {{model/mark.has_passed(mark, event_id="e.id", event_at="e.timestamp")}} AND e.timestamp > {{mark}}_since THEN
    NOT EXISTS (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id)
    AND NOT EXISTS (
      SELECT 1 FROM ({{model/subscriptions.schedule_rows(which_dags="dag_id = {{dag_id}}")}}) AS schedule_row WHERE created_at >= e.timestamp
    )
  END
)

-- name: was_in_an_earlier_run(dag_run_id)
-- Of an exception.
({{model/mark.was_delivered(state="state")}} AND dag_run_id < {{dag_run_id}}) IS TRUE

-- name: is_linked(dag_id, dag_run_id)
-- Of the event `e`. These runs are the likeliest to have it, and the cheapest to ask.
({{scans.is_in(value="e.id", set=event_ids(dag_id, dag_run_id))}} OR {{model/runs.is_consumed(dag_id)}})

-- name: replays_before(dag_id, time)
SELECT event_id FROM asset_link_exception WHERE state = 'owed' AND dag_id = {{dag_id}} AND event_at < {{time}} AND again_at IS NOT NULL

-- name: still_owed(dag_id, mark)
SELECT id
FROM (
  {{model/owed.beyond_mark(dag_id, mark, until=times.end_of_time(), until_id=spelling.highest_id(), is_left_out="FALSE")}}
  UNION ALL
  {{model/owed.exceptions(dag_id, condition="TRUE")}}
) AS owed
