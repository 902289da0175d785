SELECT
  run.dag_id,
  run.run_id,
  {{> fragments/later_column table="dag_run" column="partition_key" key="id" value=":dag_run_id" otherwise="NULL"}} AS partition_key
FROM dag_run AS run
WHERE run.id = :dag_run_id
