-- Every column that the rule reads is still there in 3.4, so only this stops it giving a wrong answer.
{{let message="the {{rule}} rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule"}}
{{> guards/require_schema table="asset_dag_run_queue" column="asset_id" present="TRUE"}}
{{> guards/require_schema table="asset_dag_run_queue" column="asset_event_id" present="FALSE"}}
