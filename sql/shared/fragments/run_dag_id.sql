-- On MySQL this also keeps the column's collation, which a variable would lose.
(SELECT dag_id FROM dag_run WHERE id = {{dag_run_id}})
