SELECT dag_id FROM dag WHERE dag_id = :dag_id
