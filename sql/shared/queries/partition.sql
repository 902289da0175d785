SELECT id FROM asset_partition_dag_run WHERE id = :partition_run_id
