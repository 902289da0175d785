-- What a routine checks before it writes. A refusal is a row; docs/reference/routines.md lists the error codes.

-- name: dag_variable()
v_dag_id

-- name: dag_id_to_keep(dag_id)
{{dag_id}}

-- name: require_schema(table, column, present, message)
{{steps.refuse(if="{{has_column(table, column)}} <> {{present}}", code="003", message)}}

-- name: require_run(misfit)
-- Checks that the run exists and fits the rule. The caller's write lock covers every row.
{{require_row(table="dag_run", id="p_dag_run_id", what="Dag run", locking="")}}

SELECT 'AL004' AS error_code, 'AL004: ' || misfit AS error_message
FROM (SELECT {{rules/common.misfit_of_run(dag_run_id=":dag_run_id", misfit)}} AS misfit)
WHERE misfit IS NOT NULL;

SELECT dag_id, run_after FROM dag_run WHERE id = :dag_run_id INTO v_dag_id, v_run_after;

-- name: find_column(table, column, into)
SELECT {{has_column(table, column)}} INTO {{into}};

-- name: has_column(table, column)
EXISTS (SELECT 1 FROM pragma_table_info('{{table}}') WHERE name = '{{column}}')

-- name: variables()

-- name: dag_id()
v_dag_id

-- name: named_dag()
p_dag_id

-- name: find_named_dag()

-- name: lock_dag()

-- name: lock_named_dag(mode)
{{steps.refuse(if="NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = p_dag_id)", code="001", message="no such Dag")}}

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
