-- COALESCE hides run_after from its index.
(
  SELECT MAX(COALESCE(run_after))
  FROM dag_run
  WHERE {{> fragments/is_earlier_run dag_column="dag_id" time_column="COALESCE(run_after)"}}
)
