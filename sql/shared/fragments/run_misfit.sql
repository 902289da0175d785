-- Why the run cannot take `rule`, or NULL. Where dag_run has no partition_key, the name resolves
-- to the outer NULL.
(
  SELECT (
    SELECT {{> rules/{{rule}}/misfit}}
    FROM dag_run AS run
    WHERE run.id = {{dag_run_id}}
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
)
