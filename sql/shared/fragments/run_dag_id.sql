(SELECT dag_id FROM dag_run WHERE id = {{dag_run_id}})
