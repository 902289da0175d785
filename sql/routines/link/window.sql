-- name: asset_link_window()
-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
PROCEDURE (dag_run_id id, include_backlog boolean) RETURNS (linked integer, consumed integer)
DECLARE
  v_dag_id dag;
  v_run_after, v_lower_bound, v_upper_bound time;
  v_links integer;
BEGIN
  {{model/releases.require_queue_of_assets(rule="window")}}
  {{guards.require_any_transaction()}}
  CALL lock_run(
    p_dag_run_id, {{model/runs.misfit(dag_run_id="p_dag_run_id", reason=model/runs.is_not_plainly_triggered())}},
    v_dag_id, v_run_after, v_links);
  IF v_links > 0 THEN
    RETURN SELECT 0 AS linked, v_links AS consumed;
  END IF;

  SELECT lower_bound, upper_bound
  FROM (
    {{model/window.bounds(dag_id="v_dag_id", run_after="v_run_after", include_backlog="p_include_backlog")}}
  ) AS bounds
  INTO v_lower_bound, v_upper_bound;
  {{scans.insert_links(
    dag_run_id="p_dag_run_id", events=model/window.events(dag_id="v_dag_id", lower_bound="v_lower_bound", upper_bound="v_upper_bound"),
    count_into="v_links")}}
  RETURN SELECT v_links AS linked, v_links AS consumed;
END
