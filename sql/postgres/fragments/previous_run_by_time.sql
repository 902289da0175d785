-- COALESCE hides dag_id from its indexes.
(
  SELECT run_after
  FROM dag_run
  WHERE {{> fragments/is_earlier_run dag_column="COALESCE(dag_id)" time_column="run_after"}}
  ORDER BY run_after DESC
  LIMIT 1
)
