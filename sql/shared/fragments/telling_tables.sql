-- The tables whose columns tell releases apart, and our own.
'alembic_version', 'asset_dag_run_queue', 'asset_link_migration', 'asset_link_statement',
'asset_partition_dag_run', 'dag_run', 'dagrun_asset_event', 'dataset_event', 'serialized_dag'
