-- name: routine()
-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and p_include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
CREATE PROCEDURE IF NOT EXISTS asset_link_window(p_dag_run_id BIGINT, p_include_backlog BOOLEAN)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{guards.variables()}}
  DECLARE v_lower_bound, v_upper_bound DATETIME(6);

  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_boolean(argument="include_backlog")}}
  {{rules/window.require_schema(rule="window")}}
  {{guards.require_transaction()}}

  {{guards.require_run(misfit=rules/window.misfit())}}
  {{guards.stop_if_linked()}}

  {{scans.read_bounds(bounds=rules/window.bounds(
    dag_id=guards.dag_id(), run_after="v_run_after", include_backlog="p_include_backlog"))}}
  {{scans.insert_links(events=rules/window.events(
    dag_id=guards.dag_id(), lower_bound="v_lower_bound", upper_bound="v_upper_bound"))}}
  SELECT v_count AS linked, v_count AS consumed;
END
