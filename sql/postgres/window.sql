-- name: routine()
-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and p_include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
CREATE OR REPLACE PROCEDURE asset_link_window(
  p_dag_run_id bigint,
  p_include_backlog boolean,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
DECLARE
  {{guards.variables()}}
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
BEGIN
  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_boolean(argument="include_backlog")}}
  {{rules/window.require_schema(rule="window")}}

  {{guards.require_run(misfit=rules/window.misfit())}}
  {{guards.stop_if_linked()}}

  {{scans.read_bounds(bounds=rules/window.bounds(
    dag_id="v_dag_id", run_after="v_run_after", include_backlog="p_include_backlog"))}}
  {{scans.insert_links(events=rules/window.events(
    dag_id="v_dag_id", lower_bound="v_lower_bound", upper_bound="v_upper_bound"))}}
END
$$;
