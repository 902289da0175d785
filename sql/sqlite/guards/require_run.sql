-- Checks that the run exists and fits the rule. The caller's write lock covers every row.
SELECT 'AL001' AS error_code, 'AL001: no Dag run has id ' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = :dag_run_id);

SELECT 'AL004' AS error_code, 'AL004: ' || misfit AS error_message
FROM (SELECT {{> fragments/run_misfit}} AS misfit)
WHERE misfit IS NOT NULL;
