-- Locks the run, and checks that it exists and fits the rule.
-- The subquery reads the snapshot. A run too new for it is refused, since its bounds would be wrong.
SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), JSON_QUOTE(MAX(dag_id)), MAX(run_after)
INTO v_found, v_quoted_dag_id, v_run_after
FROM dag_run
WHERE id = p_dag_run_id AND (SELECT 1 FROM dag_run WHERE id = p_dag_run_id)
FOR UPDATE;
IF NOT v_found THEN
  SET v_message = CONCAT('AL001: no Dag run has id ', p_dag_run_id);
  SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
END IF;

-- Subqueries in SET are locking reads, so this sees the latest rows at any isolation level.
SET v_message = CONCAT('AL004: ', {{> fragments/run_misfit}});
IF v_message IS NOT NULL THEN
  SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
END IF;
