-- name: routine()
-- Links a run to the oldest p_max_events of the events that the window rule, or with p_unconsumed that rule,
-- has for it. If any are left it moves run_after back and keeps the Dag queued. Airflow 3.0 to 3.3.
-- The caller clears the queue, unless the result says that there are more.
CREATE PROCEDURE IF NOT EXISTS asset_link_capped(
  p_dag_run_id BIGINT, p_max_events BIGINT, p_backlog BOOLEAN, p_unconsumed BOOLEAN, p_lookback_seconds BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{guards.variables()}}
  DECLARE v_recorded_since, v_lower_bound, v_upper_bound, v_passed, v_farthest, v_horizon, v_queued_at DATETIME(6);
  DECLARE v_has_run, v_is_behind, v_has_teams BOOLEAN DEFAULT FALSE;
  DECLARE v_and_one_more BIGINT;
  DECLARE v_spared, v_allowed, v_lockable JSON DEFAULT JSON_ARRAY();

  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_cap()}}
  {{guards.require_boolean(argument="backlog")}}
  {{guards.require_boolean(argument="unconsumed")}}
  {{guards.require_count(argument="lookback_seconds")}}
  {{rules/capped.require_schema()}}
  {{guards.require_transaction()}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/capped.misfit())}}
  {{guards.stop_if_linked_with(more=rules/capped.more(dag_run_id="p_dag_run_id"))}}

  {{unconsumed.find_recorded_since()}}
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, passed, has_run, is_behind, farthest
  INTO v_lower_bound, v_passed, v_has_run, v_is_behind, v_farthest
  FROM (
    {{rules/capped.reach(
      dag_id=guards.dag_id(), run_after="v_run_after", unconsumed="p_unconsumed",
      by_window=rules/window.bounds(dag_id=guards.dag_id(), run_after="v_run_after", include_backlog="p_backlog"),
      by_unconsumed=rules/unconsumed.bounds(
        dag_id=guards.dag_id(), run_after="v_run_after", catchup="p_backlog", lookback_seconds="p_lookback_seconds",
        recorded_since="v_recorded_since"))}}
  ) AS reach;
  IF p_unconsumed THEN
    {{unconsumed.find_spared()}}
  END IF;

  {{find_horizon()}}

  SET v_and_one_more = p_max_events + 1;
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, upper_bound, run_after, queued_at
  INTO v_lower_bound, v_upper_bound, v_run_after, v_queued_at
  FROM (
    {{rules/capped.ending(
      dag_id=guards.dag_id(), run_after="v_run_after", unconsumed="p_unconsumed",
      lower_bound="v_lower_bound", passed="v_passed", has_run="v_has_run", is_behind="v_is_behind",
      farthest="v_farthest", max_events="p_max_events",
      oldest=rules/capped.oldest(
        dag_id=guards.dag_id(), passed="v_passed", and_one_more="v_and_one_more",
        waiting=rules/capped.waiting(
          dag_id=guards.dag_id(), unconsumed="p_unconsumed", lower_bound="v_lower_bound", upper_bound="v_horizon",
          spared=unconsumed.spared())))}}
  ) AS ending;

  -- A CALL is not atomic, and this one writes three times.
  SAVEPOINT asset_link_capped;
  BEGIN
    {{guards.undo_on_error(savepoint="asset_link_capped")}}

    {{unconsumed.link(assets=rules/capped.assets(dag_id=guards.dag_id(), unconsumed="p_unconsumed"))}}

    UPDATE /*+ SET_VAR(time_zone = '+00:00') */ dag_run SET run_after = v_run_after WHERE id = p_dag_run_id;
    IF v_queued_at IS NOT NULL THEN
      -- UPDATE cannot skip locked rows.
      SELECT JSON_ARRAYAGG(asset_id) INTO v_lockable
      FROM asset_dag_run_queue
      WHERE target_dag_id = {{guards.dag_id()}}
      FOR UPDATE SKIP LOCKED;
      UPDATE /*+ SET_VAR(time_zone = '+00:00') INDEX(queued `PRIMARY`) */
        JSON_TABLE(v_lockable, '$[*]' COLUMNS (asset_id BIGINT PATH '$')) AS lockable
        STRAIGHT_JOIN asset_dag_run_queue AS queued ON queued.asset_id = lockable.asset_id
      SET queued.created_at = v_queued_at
      WHERE queued.target_dag_id = {{guards.dag_id()}} AND queued.created_at < v_queued_at;
    END IF;
  END;
  RELEASE SAVEPOINT asset_link_capped;

  SELECT /*+ SET_VAR(time_zone = '+00:00') */ v_count AS linked, v_count AS consumed,
    {{rules/capped.more(dag_run_id="p_dag_run_id")}} AS more;
END

-- name: find_horizon()
-- Asset by asset, since in a subquery MySQL would read each from its first event.
BEGIN
  DECLARE v_asset_id BIGINT;
  DECLARE v_is_whole BOOLEAN;
  DECLARE sources CURSOR FOR
    {{rules/capped.sources(dag_id=guards.dag_id(), unconsumed="p_unconsumed")}};
  DECLARE EXIT HANDLER FOR NOT FOUND CLOSE sources;

  SET v_horizon = v_farthest;
  OPEN sources;
  LOOP
    FETCH sources INTO v_asset_id, v_is_whole;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ LEAST(v_horizon, COALESCE((
      {{rules/capped.one_too_many(
        dag_id=guards.dag_id(), asset_id="v_asset_id", is_whole="v_is_whole", passed="v_passed", max_events="p_max_events",
        spared=unconsumed.spared())}}
    ), v_horizon))
    INTO v_horizon;
  END LOOP;
END;
