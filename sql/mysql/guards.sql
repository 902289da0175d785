-- What a routine checks and locks before it writes. docs/reference/routines.md lists the error codes.

-- name: require_schema(table, column, present, message)
-- Asking information_schema would cost more than a small link does.
BEGIN
  DECLARE v_present BOOLEAN DEFAULT FALSE;
  DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
  SELECT COUNT({{column}}) = 0 INTO v_present FROM {{table}} WHERE FALSE;
  {{steps.refuse(if="v_present <> {{present}}", code="003", message)}}
END;

-- name: require_any_transaction()
-- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
-- sign of a transaction that a procedure can see.
BEGIN
  DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
    SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
  SAVEPOINT asset_link_probe;
  RELEASE SAVEPOINT asset_link_probe;
END;

-- name: lock_dag_of_run(dag_run_id)
-- The Dag before the run, as the scheduler does.
BEGIN
  DECLARE v_found BOOLEAN;
  SELECT COUNT(*) INTO v_found FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = {{dag_run_id}}) FOR UPDATE;
END;

-- name: require_run(dag_run_id, misfit, into)
-- Locks the run, and checks that it exists and has no `misfit`. The variables `into` take its dag_id and run_after.
BEGIN
  DECLARE v_found BOOLEAN;
  DECLARE v_message TEXT CHARACTER SET utf8mb4;
  -- The subquery reads the snapshot. A run too new for it is refused, since its bounds would be wrong.
  SELECT COUNT(*), MAX(dag_id), MAX(run_after) INTO v_found, {{into}}
  FROM dag_run
  WHERE id = {{dag_run_id}} AND (SELECT 1 FROM dag_run WHERE id = {{dag_run_id}})
  FOR UPDATE;
  IF NOT v_found THEN
    SET v_message = CONCAT('AL001: no Dag run has id ', {{dag_run_id}});
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
  END IF;

  -- Subqueries in SET are locking reads, so this sees the latest rows at any isolation level.
  SET v_message = CONCAT('AL004: ', {{misfit}});
  IF v_message IS NOT NULL THEN
    SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
  END IF;
END;

-- name: find_column(table, column, into)
-- Sets the variable `into` to whether the column is there.
BEGIN
  DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
  SET {{into}} = FALSE;
  SELECT COUNT({{column}}) = 0 INTO {{into}} FROM {{table}} WHERE FALSE;
END;

-- name: require_fresh_snapshots(rule)
{{require_any_transaction()}}

-- name: lock_dag(dag_id, mode)
-- A scheduler holds this row while it makes a run, and passes over the Dag while we do.
BEGIN
  DECLARE v_found BOOLEAN;
  SELECT COUNT(*) INTO v_found FROM dag WHERE dag_id = {{dag_id}} FOR {{mode}};
  {{steps.refuse(if="NOT v_found", code="001", message="no such Dag")}}
END;

-- name: exclusive_lock()
UPDATE

-- name: require_row(table, id, what, locking)
BEGIN
  DECLARE v_found BOOLEAN;
  DECLARE v_message TEXT CHARACTER SET utf8mb4;
  SELECT COUNT(*) INTO v_found FROM {{table}} WHERE id = {{id}} {{locking}};
  IF NOT v_found THEN
    SET v_message = CONCAT('AL001: no {{what}} has id ', {{id}});
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
  END IF;
END;

-- name: is_no_integer(argument)
p_{{argument}} IS NULL

-- name: is_no_boolean(argument)
-- BOOLEAN is TINYINT.
(p_{{argument}} IN (0, 1)) IS NOT TRUE
