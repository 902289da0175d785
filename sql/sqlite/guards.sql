-- What a routine checks before it writes. A refusal is a row; docs/reference/routines.md lists the error codes.

-- name: require_schema(table, column, present, message)
{{steps.refuse(if="{{has_column(table, column)}} <> {{present}}", code="003", message)}}

-- name: require_run(dag_run_id, misfit, into)
-- Checks that the run exists and has no `misfit`. The variables `into` take its dag_id and run_after.
{{require_row(table="dag_run", id=dag_run_id, what="Dag run", locking="")}}

SELECT 'AL004' AS error_code, 'AL004: ' || misfit AS error_message
FROM (SELECT {{misfit}} AS misfit)
WHERE misfit IS NOT NULL;

SELECT dag_id, run_after FROM dag_run WHERE id = {{dag_run_id}} INTO {{into}};

-- name: find_column(table, column, into)
SELECT {{has_column(table, column)}} INTO {{into}};

-- name: has_column(table, column)
EXISTS (SELECT 1 FROM pragma_table_info('{{table}}') WHERE name = '{{column}}')

-- name: lock_dag_of_run(dag_run_id)

-- name: lock_dag(dag_id, mode)
{{steps.refuse(if="NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = {{dag_id}})", code="001", message="no such Dag")}}

-- name: exclusive_lock()

-- name: require_row(table, id, what, locking)
SELECT 'AL001' AS error_code, 'AL001: no {{what}} has id ' || {{id}} AS error_message
WHERE NOT EXISTS (SELECT 1 FROM {{table}} WHERE id = {{id}});

-- name: require_any_transaction()

-- name: require_fresh_snapshots(rule)

-- name: is_no_integer(argument)
-- Parameters have no type. A whole REAL passes, since JavaScript binds numbers as those.
(:{{argument}} = CAST(:{{argument}} AS INTEGER)) IS NOT TRUE

-- name: is_no_boolean(argument)
(:{{argument}} IN (0, 1)) IS NOT TRUE
