-- name: routine()
-- Links a run to the events logged for one asset_partition_dag_run. Airflow 3.2 on.
-- The caller marks the partition as fired.
CREATE OR REPLACE PROCEDURE asset_link_partition(
  p_dag_run_id bigint,
  p_partition_run_id bigint,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
DECLARE
  {{guards.variables()}}
BEGIN
  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_id(argument="partition_run_id")}}
  {{rules/partition.require_schema()}}

  -- The partition before the run, as the scheduler does. A second caller waits, then finds it fired.
  PERFORM FROM asset_partition_dag_run WHERE id = p_partition_run_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no partition has id ' || p_partition_run_id;
  END IF;
  {{guards.require_run(misfit=rules/partition.misfit(partition_run_id="p_partition_run_id"))}}
  {{guards.stop_if_linked()}}

  {{scans.insert_links(events=rules/partition.events(partition_run_id="p_partition_run_id"))}}
END
$$;
