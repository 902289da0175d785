-- name: routine()
-- Links a run to the events logged for one asset_partition_dag_run. Airflow 3.2 on.
-- The caller marks the partition as fired.
CREATE PROCEDURE IF NOT EXISTS asset_link_partition(p_dag_run_id BIGINT, p_partition_run_id BIGINT)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{guards.variables()}}

  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_id(argument="partition_run_id")}}
  {{rules/partition.require_schema()}}
  {{guards.require_transaction()}}

  -- The partition before the run, as the scheduler does. A second caller waits, then finds it fired.
  SELECT COUNT(*) INTO v_found FROM asset_partition_dag_run WHERE id = p_partition_run_id FOR UPDATE;
  IF NOT v_found THEN
    SET v_message = CONCAT('AL001: no partition has id ', p_partition_run_id);
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
  END IF;
  {{guards.require_run(misfit=rules/partition.misfit(partition_run_id="p_partition_run_id"))}}
  {{guards.stop_if_linked()}}

  {{scans.insert_links(events=rules/partition.events(partition_run_id="p_partition_run_id"))}}
  SELECT v_count AS linked, v_count AS consumed;
END
