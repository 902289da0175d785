-- A unary + hides run_after from its index.
(
  SELECT MAX(+run_after)
  FROM dag_run
  WHERE {{> fragments/is_earlier_run dag_column="dag_id" time_column="+run_after"}}
)
