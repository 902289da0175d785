-- What a routine checks and locks before it writes. docs/reference/routines.md lists the error codes.

-- name: require_schema(table, column, present, message)
{{steps.refuse(if="{{has_column(table, column)}} <> {{present}}", code="003", message)}}

-- name: require_fresh_snapshots(rule)
-- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
-- An older snapshot would miss the links of the caller that held the Dag before us.
IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
  RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the {{rule}} rule needs a READ COMMITTED transaction';
END IF;

-- name: lock_dag_of_run(dag_run_id)
-- The Dag before the run, as the scheduler does. NO KEY lets producers go on queueing for it.
PERFORM FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = {{dag_run_id}}) FOR NO KEY UPDATE;

-- name: require_run(dag_run_id, misfit, into)
-- Locks the run, and checks that it exists and has no `misfit`. The variables `into` take its dag_id and run_after.
DECLARE
  v_misfit text;
BEGIN
  SELECT dag_id, run_after INTO {{into}} FROM dag_run WHERE id = {{dag_run_id}} FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || {{dag_run_id}};
  END IF;

  v_misfit := {{misfit}};
  IF v_misfit IS NOT NULL THEN
    RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
  END IF;
END;

-- name: find_column(table, column, into)
SELECT {{has_column(table, column)}} INTO {{into}};

-- name: has_column(table, column)
EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('{{table}}') AND attname = '{{column}}')

-- name: lock_dag(dag_id, mode)
-- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
PERFORM FROM dag WHERE dag_id = {{dag_id}} FOR {{mode}};
{{steps.refuse(if="NOT FOUND", code="001", message="no such Dag")}}

-- name: exclusive_lock()
NO KEY UPDATE

-- name: require_row(table, id, what, locking)
PERFORM FROM {{table}} WHERE id = {{id}} {{locking}};
IF NOT FOUND THEN RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no {{what}} has id ' || {{id}}; END IF;

-- name: require_any_transaction()

-- name: is_no_integer(argument)
p_{{argument}} IS NULL

-- name: is_no_boolean(argument)
p_{{argument}} IS NULL
