-- name: asset_link_partition()
-- Links a run to the events logged for one asset_partition_dag_run. Airflow 3.2 on.
-- The caller marks the partition as fired.
PROCEDURE (dag_run_id id, partition_run_id id) RETURNS (linked integer, consumed integer)
DECLARE
  v_dag_id dag;
  v_run_after time;
  v_links integer;
BEGIN
  {{guards.require_schema(table="asset_partition_dag_run", column="id", present="TRUE", message="the partition rule needs Airflow 3.2 or later")}}
  {{guards.require_any_transaction()}}
  -- The partition before the run, as the scheduler does. A second caller waits, then finds it fired.
  {{guards.require_row(table="asset_partition_dag_run", id="p_partition_run_id", what="partition", locking="FOR {{guards.exclusive_lock()}}")}}
  CALL lock_run(
    p_dag_run_id, {{model/runs.misfit(dag_run_id="p_dag_run_id", reason=model/partition.misfit(partition_run_id="p_partition_run_id"))}},
    v_dag_id, v_run_after, v_links);
  IF v_links > 0 THEN
    RETURN SELECT 0 AS linked, v_links AS consumed;
  END IF;

  {{scans.insert_links(dag_run_id="p_dag_run_id", events=model/partition.events(partition_run_id="p_partition_run_id"), count_into="v_links")}}
  RETURN SELECT v_links AS linked, v_links AS consumed;
END
