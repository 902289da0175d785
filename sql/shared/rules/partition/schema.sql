-- Partitions came with Airflow 3.2.
{{let message="the partition rule needs Airflow 3.2 or later"}}
{{> guards/require_schema table="asset_partition_dag_run" column="id" present="TRUE"}}
