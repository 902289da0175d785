-- The default rule under a cap. A run that is cut short gets the time of its last event as its run_after,
-- and the queue a later one, so that Airflow's own window could take over at any point.

-- name: asset_link_capped()
-- Links a run to the oldest max_events of the events that its Dag is owed. Airflow 3.0 to 3.3. backlog is the Dag's catchup,
-- and unconsumed has no effect. It clears the Dag's queue, unless there are more.
PROCEDURE (dag_run_id id, max_events limit, backlog boolean, unconsumed boolean, lookback_seconds count)
RETURNS (linked integer, consumed integer, more boolean)
DECLARE
  v_dag_id dag;
  v_run_after, v_horizon_at time;
  v_swept_id, v_and_one_more, v_horizon_id, v_next_alias_event_id integer;
  v_run_is_new, v_is_cut boolean;
  v_aliases, v_chosen text;
  {{model/mark.variables(mark="v_mark")}}
  {{model/mark.link_variables(links="v_links")}}
BEGIN
  {{model/releases.require_queue_of_assets(rule="capped")}}
  {{guards.require_fresh_snapshots(rule="capped")}}
  {{guards.lock_dag_of_run(dag_run_id="p_dag_run_id")}}
  CALL lock_run(
    p_dag_run_id, {{model/runs.misfit(dag_run_id="p_dag_run_id", reason=model/cap.misfit(of_rule=model/owed.misfit()))}},
    v_dag_id, v_run_after, v_links_count);
  IF v_links_count > 0 THEN
    RETURN SELECT 0 AS linked, v_links_count AS consumed,
      EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = v_dag_id AND created_at > v_run_after) AS more;
  END IF;

  CALL open_mark(p_dag_run_id, v_dag_id, p_backlog, p_lookback_seconds, p_max_events, v_run_is_new, v_swept_id, v_mark);
  CALL note_unswept_late_events(v_dag_id, v_swept_id, v_mark);

  -- Once one asset or alias alone has more waiting events than a run takes, no later event need be read.
  SELECT {{spelling.json_list(item="alias_id")}}, p_max_events + 1, {{times.end_of_time()}}, {{spelling.highest_id()}}
  FROM dag_schedule_asset_alias_reference
  WHERE dag_id = v_dag_id AND v_mark_has_aliases
  INTO v_aliases, v_and_one_more, v_horizon_at, v_horizon_id;
  {{steps.lower_to_least(
    variable="v_horizon_at", list="v_mark_assets", query=nth_of_asset(dag_id="v_dag_id", mark="v_mark", offset="p_max_events"))}}
  {{steps.lower_to_least(
    variable="v_horizon_id", list="v_aliases", query=nth_of_alias(dag_id="v_dag_id", mark="v_mark", offset="p_max_events"))}}

  -- Events go by their turn, which is their time. But an alias's go in the order of their ids, as its mark does.
  WITH numbered AS (
    SELECT id, alias_event_id, ROW_NUMBER() OVER (ORDER BY turn, id) AS place
    FROM (
      -- The window function stands alone. Inside a CASE, MySQL 8.0 gives it wrong values from a procedure's second call on.
      -- Without ROWS, MySQL would read all the earlier events again for each.
      SELECT e.id, e.id AS alias_event_id, MAX(e.timestamp) OVER (ORDER BY e.id ROWS UNBOUNDED PRECEDING) AS turn
      {{model/owed.through_aliases(dag_id="v_dag_id", mark="v_mark", until_id="v_horizon_id")}}
        AND {{waits(dag_id="v_dag_id", mark="v_mark")}}
      UNION ALL
      SELECT id, NULL, timestamp
      FROM (
        {{model/owed.on_assets(mark="v_mark", until="v_horizon_at")}}
      ) AS e
      WHERE {{waits(dag_id="v_dag_id", mark="v_mark")}}
      UNION ALL
      SELECT id, NULL, timestamp
      FROM (
        {{model/owed.due_exceptions(dag_id="v_dag_id")}}
        ORDER BY noted.event_at, noted.event_id
        LIMIT v_and_one_more
      ) AS late
    ) AS waiting
  )
  SELECT (SELECT {{spelling.json_list(item="id")}} FROM numbered WHERE place <= p_max_events), COUNT(*) > 0, MIN(alias_event_id)
  FROM numbered
  WHERE place > p_max_events
  INTO v_chosen, v_is_cut, v_next_alias_event_id;

  INSERT INTO dagrun_asset_event (dag_run_id, event_id)
  SELECT p_dag_run_id, e.id
  FROM {{scans.events_of(ids=spelling.numbers(array="v_chosen"))}}
  ORDER BY e.timestamp, e.id;

  {{model/mark.measure_links(dag_run_id="p_dag_run_id", event_ids=model/runs.event_ids(dag_run_id="p_dag_run_id"), swept_id="v_swept_id", links="v_links")}}
  -- The mark then stops at the last event taken, even among events of one time.
  IF v_is_cut THEN
    SELECT COALESCE(MAX(e.id), 0), LEAST(v_links_pass_alias_id, COALESCE(v_next_alias_event_id - 1, v_links_pass_alias_id))
    FROM {{scans.events_of(ids=model/runs.event_ids(dag_run_id="p_dag_run_id"))}}
    WHERE e.timestamp = v_links_pass_at
    INTO v_links_pass_id, v_links_pass_alias_id;
    UPDATE dag_run SET run_after = LEAST(GREATEST(v_links_newest_at, v_mark_event_at), v_links_made_at) WHERE id = p_dag_run_id;
    UPDATE asset_dag_run_queue
    SET created_at = GREATEST(created_at, {{times.just_after(time="v_links_made_at")}})
    WHERE target_dag_id = v_dag_id;
  END IF;
  CALL finish_link(p_dag_run_id, v_dag_id, v_run_is_new, v_is_cut, v_swept_id, v_mark, v_links);
  RETURN SELECT v_links_count AS linked, v_links_count AS consumed, v_is_cut AS more;
END

-- name: waits(dag_id, mark)
{{model/owed.goes_by_the_mark(dag_id, is_left_out=model/owed.already_linked_by_airflow(dag_id, mark))}}

-- name: nth_of_asset(dag_id, mark, offset)
-- The time of the waiting event of an asset that has so many before it.
SELECT e.timestamp
FROM asset_event AS e
WHERE e.asset_id = {{steps.each_id()}} AND e.timestamp >= {{mark}}_event_at
  AND {{model/owed.is_after_the_marked_event(mark)}} AND {{waits(dag_id, mark)}}
ORDER BY e.timestamp
LIMIT 1 OFFSET {{offset}}

-- name: nth_of_alias(dag_id, mark, offset)
-- The id of such an event of an alias.
SELECT emitted.event_id
{{scans.alias_in_order(
  alias_id=steps.each_id(), after_id="{{mark}}_alias_event_id",
  condition="{{model/owed.comes_only_by_alias(mark)}} AND {{waits(dag_id, mark)}}")}}
LIMIT 1 OFFSET {{offset}}
