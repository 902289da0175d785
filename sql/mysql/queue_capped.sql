-- name: routine()
-- Links a run to the oldest p_max_events of its Dag's queued events, and with p_catchup of its backlog. Then sets
-- run_after, and deletes the queue rows that are spent. Airflow 3.4, batched Dags.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_capped(p_dag_run_id BIGINT, p_max_events BIGINT, p_catchup BOOLEAN)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{guards.variables()}}
  DECLARE v_and_one_more, v_first_waiting BIGINT;
  DECLARE v_spent_ids JSON;

  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_cap()}}
  {{guards.require_boolean(argument="catchup")}}
  {{rules/queue.require_schema()}}
  {{guards.require_transaction()}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/queue_capped.misfit())}}
  {{guards.stop_if_linked_with(more="{{rules/queue_capped.first_waiting(dag_id=guards.dag_id())}} IS NOT NULL")}}

  -- A CALL is not atomic, and this one writes four times.
  SAVEPOINT asset_link_queue_capped;
  BEGIN
    {{guards.undo_on_error(savepoint="asset_link_queue_capped")}}

    IF p_catchup THEN
      SET v_and_one_more = p_max_events + 1;
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
      {{rules/queue_capped.backlog_rows(dag_id=guards.dag_id(), catchup="TRUE", and_one_more="v_and_one_more")}};
    END IF;

    {{scans.insert_links(events=rules/queue_capped.events(dag_id=guards.dag_id(), max_events="p_max_events"))}}
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE((
      {{rules/queue_capped.run_after(dag_run_id="p_dag_run_id")}}
    ), v_run_after)
    INTO v_run_after;
    UPDATE /*+ SET_VAR(time_zone = '+00:00') */ dag_run SET run_after = v_run_after WHERE id = p_dag_run_id;

    SELECT {{rules/queue_capped.first_waiting(dag_id=guards.dag_id())}} INTO v_first_waiting;
    -- Each row is asked, since one with a lower id may have committed meanwhile.
    SELECT JSON_ARRAYAGG(asset_event_id) INTO v_spent_ids
    FROM asset_dag_run_queue FORCE INDEX (PRIMARY)
    WHERE target_dag_id = {{guards.dag_id()}} AND asset_event_id < COALESCE(v_first_waiting, {{rules/common.highest_id()}})
      AND NOT {{rules/queue_capped.is_waiting(dag_id=guards.dag_id())}}
    FOR UPDATE SKIP LOCKED;
    {{queue.delete_listed_rows(dag_id=guards.dag_id())}}
  END;
  RELEASE SAVEPOINT asset_link_queue_capped;

  SELECT v_count AS linked, v_count AS consumed, v_first_waiting IS NOT NULL AS more;
END
