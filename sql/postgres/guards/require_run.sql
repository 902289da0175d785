-- Locks the run, and checks that it exists and fits the rule.
SELECT dag_id, run_after INTO v_dag_id, v_run_after FROM dag_run WHERE id = p_dag_run_id FOR NO KEY UPDATE;
IF NOT FOUND THEN
  RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id;
END IF;

v_misfit := {{> fragments/run_misfit}};
IF v_misfit IS NOT NULL THEN
  RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
END IF;
