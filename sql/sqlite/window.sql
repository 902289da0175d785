-- name: routine()
-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and :include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
{{guards.require_id(argument="dag_run_id")}}
{{guards.require_boolean(argument="include_backlog")}}
{{rules/window.require_schema(rule="window")}}

{{guards.require_run(misfit=rules/window.misfit())}}
{{guards.stop_if_linked()}}

{{scans.insert_links(
  bounds=rules/window.bounds(
    dag_id=rules/common.dag_of_run(dag_run_id=":dag_run_id"),
    run_after=rules/common.run_after_of_run(dag_run_id=":dag_run_id"),
    include_backlog=":include_backlog"),
  events=rules/window.events(
    dag_id=rules/common.dag_of_run(dag_run_id=":dag_run_id"),
    lower_bound="(SELECT lower_bound FROM bounds)",
    upper_bound="(SELECT upper_bound FROM bounds)"))}}
