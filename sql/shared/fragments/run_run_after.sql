(SELECT run_after FROM dag_run WHERE id = {{dag_run_id}})
