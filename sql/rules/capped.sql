-- The unconsumed rule under a cap, Airflow 3.0 to 3.3. A run that is cut short gets the time of its last event
-- as its run_after, and the queue a later one, so that Airflow's own window could take over at any point.

-- name: asset_link_capped()
-- Links a run to the oldest max_events of the events that its Dag is owed. Airflow 3.0 to 3.3. backlog is the Dag's catchup,
-- and unconsumed has no effect. It clears the Dag's queue, unless there are more.
PROCEDURE (dag_run_id id, max_events id, backlog boolean, unconsumed boolean, lookback_seconds count)
RETURNS (linked integer, consumed integer, more boolean)
DECLARE
  {{rules/unconsumed.variables()}}
  v_aliases, v_chosen text;
  v_and_one_more, v_horizon_id, v_next_alias_event_id integer;
  v_horizon_at time;
  v_is_cut boolean;
BEGIN
  {{rules/checks.range(argument="max_events", least="1", most="2147483647")}}
  {{rules/window.require_schema(rule="capped")}}
  {{guards.require_fresh_snapshots(rule="capped")}}
  {{guards.lock_dag()}}
  {{rules/checks.unlinked_run(misfit=misfit(), more=has_more())}}

  {{steps.all_or_nothing(statements=statements(dag_id=guards.dag_id()))}}
  RETURN {{answer()}};
END

-- name: statements(dag_id)
{{rules/owed.open_mark(dag_id, catchup="p_backlog", most_events="{{rules/sweep.batch()}} + p_max_events")}}
{{rules/unconsumed.note_unswept_late_events(dag_id)}}

-- Once one asset or alias alone has more waiting events than a run takes, no later event need be read.
SELECT {{spelling.json_list(item="alias_id")}}, p_max_events + 1, {{times.end_of_time()}}, {{rules/common.highest_id()}}
FROM dag_schedule_asset_alias_reference
WHERE dag_id = {{dag_id}} AND {{rules/common.keeps(dag_id, kind="alias")}}
INTO v_aliases, v_and_one_more, v_horizon_at, v_horizon_id;
{{steps.lower_to_least(variable="v_horizon_at", list="v_assets", query=one_too_many_on_asset(dag_id))}}
{{steps.lower_to_least(variable="v_horizon_id", list="v_aliases", query=one_too_many_on_alias(dag_id))}}

-- Events go by their turn, which is their time. But an alias's go in the order of their ids, as its mark does.
WITH numbered AS (
  SELECT id, alias_event_id, ROW_NUMBER() OVER (ORDER BY turn, id) AS place
  FROM (
    {{waiting(dag_id)}}
  ) AS waiting
)
SELECT {{times.in_utc()}} (SELECT {{spelling.json_list(item="id")}} FROM numbered WHERE place <= p_max_events), COUNT(*) > 0, MIN(alias_event_id)
FROM numbered
WHERE place > p_max_events
INTO v_chosen, v_is_cut, v_next_alias_event_id;

INSERT {{times.in_utc()}} INTO dagrun_asset_event (dag_run_id, event_id)
SELECT p_dag_run_id, e.id
FROM {{scans.events_of(ids=spelling.numbers(array="v_chosen"))}}
ORDER BY e.timestamp, e.id;

{{rules/owed.measure(links=rules/unconsumed.links())}}
IF v_is_cut THEN
  SELECT {{times.in_utc()}} MAX(e.id), LEAST(v_alias_passed_id, COALESCE(v_next_alias_event_id - 1, v_alias_passed_id))
  FROM {{scans.events_of(ids=rules/unconsumed.links())}}
  WHERE e.timestamp = v_passed_at
  INTO v_passed_id, v_alias_passed_id;
  UPDATE {{times.in_utc()}} dag_run SET run_after = LEAST(GREATEST(v_newest_link_at, v_mark_at), {{times.clock()}}) WHERE id = p_dag_run_id;
  UPDATE {{times.in_utc()}} asset_dag_run_queue
  SET created_at = GREATEST(created_at, {{times.just_after(time=times.clock())}})
  WHERE target_dag_id = {{dag_id}};
END IF;
{{rules/unconsumed.cover_links()}}
{{rules/owed.move_mark(dag_id, links=rules/unconsumed.links(), last_run_id="p_dag_run_id", counts="v_links > 0", is_replayed=rules/replay.is_in_this_run())}}
{{rules/unconsumed.clear_queue(dag_id, if="NOT v_is_cut AND (v_links > 0 OR v_swept_id IS NOT NULL)")}}

{{rules/unconsumed.bar_other_teams(dag_id, answer=answer())}}

-- name: answer()
SELECT v_links AS linked, v_links AS consumed, v_is_cut AS more

-- name: one_too_many_on_asset(dag_id)
SELECT e.timestamp
FROM asset_event AS e
WHERE e.asset_id = {{steps.each_id()}} AND e.timestamp >= v_mark_at
  AND {{rules/owed.is_beyond_mark_of_assets()}} AND {{waits(dag_id)}}
ORDER BY e.timestamp
LIMIT 1 OFFSET p_max_events

-- name: one_too_many_on_alias(dag_id)
SELECT emitted.event_id
{{scans.alias_in_order(
  alias_id=steps.each_id(), after_id="v_alias_mark_id",
  condition="{{rules/owed.comes_only_by_alias()}} AND {{waits(dag_id)}}")}}
LIMIT 1 OFFSET p_max_events

-- name: waits(dag_id)
{{rules/owed.waits(dag_id, is_had=rules/unconsumed.is_shared(dag_id))}}

-- name: waiting(dag_id)
-- The window function stands alone. Inside a CASE, MySQL 8.0 gives it wrong values from a procedure's second call on.
-- Without ROWS, MySQL would read all the earlier events again for each.
SELECT e.id, e.id AS alias_event_id, MAX(e.timestamp) OVER (ORDER BY e.id ROWS UNBOUNDED PRECEDING) AS turn
{{rules/owed.through_aliases(dag_id, until_id="v_horizon_id")}}
  AND {{waits(dag_id)}}
UNION ALL
SELECT id, NULL, timestamp
FROM (
  {{rules/owed.on_assets(until="v_horizon_at")}}
) AS e
WHERE {{waits(dag_id)}}
UNION ALL
SELECT id, NULL, timestamp
FROM (
  {{rules/marks.due_events(dag_id)}}
  ORDER BY noted.event_at, noted.event_id
  LIMIT v_and_one_more
) AS late

-- name: has_more()
-- Whether a run that has been linked has left its Dag queued.
, EXISTS (
  SELECT 1 FROM asset_dag_run_queue
  WHERE target_dag_id = {{guards.dag_id()}} AND created_at > {{rules/common.run_after_of_run(dag_run_id="p_dag_run_id")}}
) AS more

-- name: misfit()
{{rules/cap.misfit(of_rule=rules/unconsumed.misfit())}}
