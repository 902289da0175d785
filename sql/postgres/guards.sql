-- What a routine checks and locks before it writes. docs/routines.md lists the error codes.

-- name: variables()
v_dag_id text;
v_run_after timestamptz;
v_misfit text;

-- name: require_id(argument)
IF p_{{argument}} IS NULL THEN
  RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: {{argument}} must be an integer';
END IF;

-- name: require_boolean(argument)
IF p_{{argument}} IS NULL THEN
  RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: {{argument}} must be true or false';
END IF;

-- name: require_text(argument)
IF p_{{argument}} IS NULL THEN
  RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: {{argument}} must be text';
END IF;

-- name: require_count(argument)
{{require_id(argument)}}
IF p_{{argument}} NOT BETWEEN 0 AND 2147483647 THEN
  RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: {{argument}} must be from 0 to 2147483647';
END IF;

-- name: require_cap()
{{require_id(argument="max_events")}}
IF p_max_events NOT BETWEEN 1 AND 2147483647 THEN
  RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be from 1 to 2147483647';
END IF;

-- name: require_schema(table, column, present, message)
IF {{has_column(table, column)}} <> {{present}} THEN
  RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: {{message}}';
END IF;

-- name: require_transaction(rule)
-- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
-- An older snapshot would miss the links of the caller that held the Dag before us.
IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
  RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the {{rule}} rule needs a READ COMMITTED transaction';
END IF;

-- name: lock_dag()
-- The Dag before the run, as the scheduler does. NO KEY lets producers go on queueing for it.
PERFORM FROM dag WHERE dag_id = {{rules/common.dag_of_run(dag_run_id="p_dag_run_id")}} FOR NO KEY UPDATE;

-- name: require_run(misfit)
-- Locks the run, and checks that it exists and fits the rule.
SELECT dag_id, run_after INTO v_dag_id, v_run_after FROM dag_run WHERE id = p_dag_run_id FOR NO KEY UPDATE;
IF NOT FOUND THEN
  RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id;
END IF;

v_misfit := {{rules/common.misfit_of_run(dag_run_id="p_dag_run_id", misfit)}};
IF v_misfit IS NOT NULL THEN
  RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
END IF;

-- name: stop_if_linked()
SELECT 0, count(*) INTO linked, consumed FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id;
IF consumed > 0 THEN
  RETURN;
END IF;

-- name: has_column(table, column)
EXISTS (
  SELECT FROM pg_attribute WHERE attrelid = to_regclass('{{table}}') AND attname = '{{column}}'
)
