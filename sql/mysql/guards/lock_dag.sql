-- The Dag before the run, as the scheduler does.
SELECT COUNT(*) INTO v_found FROM dag WHERE dag_id = {{> fragments/run_dag_id}} FOR UPDATE;
