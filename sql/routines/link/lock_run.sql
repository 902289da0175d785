-- name: lock_run()
-- Locks the run, refuses it if it is missing or there is a `misfit`, and counts the links that it has already.
INLINE PROCEDURE (dag_run_id id, misfit text, dag_id dag, run_after time, links integer)
BEGIN
  {{guards.require_run(dag_run_id="p_dag_run_id", misfit="p_misfit", into="p_dag_id, p_run_after")}}
  SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id {{steps.for_share()}} INTO p_links;
END
