(
  SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
  FROM dag_run
  WHERE {{> fragments/is_earlier_run dag_column="dag_id" time_column="run_after"}}
  ORDER BY run_after DESC
  LIMIT 1
)
