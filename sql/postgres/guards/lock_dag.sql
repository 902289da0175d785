-- The Dag before the run, as the scheduler does. NO KEY lets producers go on queueing for it.
PERFORM FROM dag WHERE dag_id = {{> fragments/run_dag_id}} FOR NO KEY UPDATE;
