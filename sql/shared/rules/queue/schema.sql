-- From Airflow 3.4 a queue row names its event.
{{let message="the queue rule needs Airflow 3.4 or later; before it use the window rule"}}
{{> guards/require_schema table="asset_dag_run_queue" column="asset_event_id" present="TRUE"}}
