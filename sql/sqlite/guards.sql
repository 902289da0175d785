-- What a routine checks before it writes. A refusal is a row; docs/routines.md lists the error codes.

-- name: require_id(argument)
-- Parameters have no type. A whole REAL passes, since JavaScript binds numbers as those.
SELECT 'AL002' AS error_code, 'AL002: {{argument}} must be an integer' AS error_message
WHERE (:{{argument}} = CAST(:{{argument}} AS INTEGER)) IS NOT TRUE;

-- name: require_boolean(argument)
SELECT 'AL002' AS error_code, 'AL002: {{argument}} must be true or false' AS error_message
WHERE (:{{argument}} IN (0, 1)) IS NOT TRUE;

-- name: require_text(argument)
SELECT 'AL002' AS error_code, 'AL002: {{argument}} must be text' AS error_message
WHERE :{{argument}} IS NULL;

-- name: require_count(argument)
{{require_id(argument)}}
SELECT 'AL002' AS error_code, 'AL002: {{argument}} must be from 0 to 2147483647' AS error_message
WHERE CAST(:{{argument}} AS INTEGER) NOT BETWEEN 0 AND 2147483647;

-- name: require_cap()
{{require_id(argument="max_events")}}
SELECT 'AL002' AS error_code, 'AL002: max_events must be from 1 to 2147483647' AS error_message
WHERE CAST(:max_events AS INTEGER) NOT BETWEEN 1 AND 2147483647;

-- name: require_schema(table, column, present, message)
SELECT 'AL003' AS error_code, 'AL003: {{message}}' AS error_message
WHERE {{has_column(table, column)}} <> {{present}};

-- name: require_run(misfit)
-- Checks that the run exists and fits the rule. The caller's write lock covers every row.
SELECT 'AL001' AS error_code, 'AL001: no Dag run has id ' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = :dag_run_id);

SELECT 'AL004' AS error_code, 'AL004: ' || misfit AS error_message
FROM (SELECT {{rules/common.misfit_of_run(dag_run_id=":dag_run_id", misfit)}} AS misfit)
WHERE misfit IS NOT NULL;

-- name: stop_if_linked()
SELECT 0 AS linked, COUNT(*) AS consumed, COUNT(*) > 0 AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id;

-- name: has_column(table, column)
EXISTS (SELECT 1 FROM pragma_table_info('{{table}}') WHERE name = '{{column}}')

-- name: stop_if_linked_with(more)
SELECT 0 AS linked, COUNT(*) AS consumed, {{more}} AS more, COUNT(*) > 0 AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id;
