-- run_after of the Dag's previous asset-triggered run. Airflow has no index on (dag_id, run_after).
CASE
  WHEN (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1000) IS NULL
  -- A Dag with few runs: read them all.
  THEN {{> fragments/previous_run_by_dag}}
  -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
  ELSE {{> fragments/previous_run_by_time}}
END
