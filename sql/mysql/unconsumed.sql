-- name: routine()
-- Links a run to every visible event of its Dag, by any route, that the Dag has not consumed, looking
-- back p_lookback_seconds before the previous run. Opt-in, Airflow 3.0 to 3.3. The caller clears the queue.
CREATE PROCEDURE IF NOT EXISTS asset_link_unconsumed(p_dag_run_id BIGINT, p_catchup BOOLEAN, p_lookback_seconds BIGINT)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{guards.variables()}}
  DECLARE v_recorded_since, v_lower_bound, v_upper_bound DATETIME(6);
  DECLARE v_has_teams BOOLEAN DEFAULT FALSE;
  DECLARE v_spared, v_allowed JSON DEFAULT JSON_ARRAY();

  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{guards.require_count(argument="lookback_seconds")}}
  {{rules/unconsumed.require_schema()}}
  {{guards.require_transaction()}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/unconsumed.misfit())}}
  {{guards.stop_if_linked()}}

  {{find_recorded_since()}}
  {{scans.read_bounds(bounds=rules/unconsumed.bounds(
    dag_id=guards.dag_id(),
    run_after="v_run_after",
    catchup="p_catchup",
    lookback_seconds="p_lookback_seconds",
    recorded_since="v_recorded_since"))}}
  {{find_spared()}}

  {{link(assets=rules/unconsumed.assets(dag_id=guards.dag_id()))}}
  SELECT v_count AS linked, v_count AS consumed;
END

-- name: find_recorded_since()
{{record.read(query="SELECT {{scans.in_utc()}} {{rules/record.subscribed_since(dag_id=guards.dag_id())}}", into="v_recorded_since")}}

-- name: find_spared()
{{record.read(query=spared_ids(), into="v_spared")}}

-- name: spared_ids()
SELECT {{scans.in_utc()}} JSON_ARRAYAGG(id)
FROM (
  {{rules/unconsumed.spared(dag_id=guards.dag_id(), lower_bound="v_lower_bound")}}
) AS spared

-- name: spared()
{{spelling.numbers(array="v_spared")}}

-- name: is_allowed()
NOT v_has_teams OR {{scans.is_in(value="offered.id", set=spelling.numbers(array="v_allowed"))}}

-- name: link(assets)
BEGIN
  DECLARE v_has_alias, v_has_reference BOOLEAN;
  SELECT
    EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = {{guards.dag_id()}}),
    {{rules/unconsumed.has_reference(dag_id=guards.dag_id())}}
  INTO v_has_alias, v_has_reference;
  IF v_has_alias OR v_has_reference THEN
    {{link_by_any_route(assets)}}
  ELSE
    {{link_directly(dag_id=guards.dag_id(), events=rules/unconsumed.direct_events(
      dag_id=guards.dag_id(), lower_bound="v_lower_bound", upper_bound="v_upper_bound"))}}
  END IF;
END;

-- name: link_directly(dag_id, events)
-- MySQL plans each statement afresh, and runs a subquery once for each mention. So the usual Dag, with
-- only assets in its schedule, gets short statements that read its lookback twice.
BEGIN
  DECLARE v_events, v_first_id BIGINT;
  DECLARE v_by_runs BOOLEAN;
  SELECT {{scans.in_utc()}} COUNT(*), MIN(id) INTO v_events, v_first_id
  FROM (
    {{events}}
  ) AS visible;
  SELECT {{scans.has_fewer_runs(dag_id, than="v_events")}} INTO v_by_runs;
  IF NOT v_by_runs THEN
    SELECT {{scans.in_utc()}} {{scans.has_fewer_runs(dag_id, than=plans/consumed_among.links_to(dag_id, ids=events))}}
    INTO v_by_runs;
  END IF;

  {{scans.insert_links(events=rules/unconsumed.events_unless(
    visible=events, spared=spared(),
    is_consumed=plans/consumed_among.is_consumed_by(dag_id, event_id="visible.id", by_runs="v_by_runs", first_id="v_first_id")))}}
END;

-- name: link_by_any_route(assets)
-- A caller that may not read the teams has none: Airflow's own account must, wherever they are in use.
IF v_has_reference THEN
  BEGIN
    DECLARE CONTINUE HANDLER FOR 1054, 1142, 1146 BEGIN END; -- No such column, not granted, no such table.
    SELECT COUNT(allow_producer_teams) = 0 AND EXISTS ({{rules/teams.exist()}}) INTO v_has_teams
    FROM dag_schedule_asset_reference
    WHERE FALSE;
  END;
END IF;
IF v_has_teams THEN
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(JSON_ARRAYAGG(id), JSON_ARRAY()) INTO v_allowed
  FROM (
    {{rules/unconsumed.allowed_by_reference(
      dag_id=guards.dag_id(), lower_bound="v_lower_bound", upper_bound="v_upper_bound")}}
  ) AS allowed;
END IF;

{{scans.insert_links(events=rules/unconsumed.events_within_teams(
  dag_id=guards.dag_id(), assets, lower_bound="v_lower_bound", upper_bound="v_upper_bound",
  spared=spared(), is_allowed=is_allowed()))}}
