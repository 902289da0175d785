-- What a routine checks and locks before it writes. docs/reference/routines.md lists the error codes.

-- name: dag_id()
JSON_UNQUOTE(v_quoted_dag_id)

-- name: dag_variable()
v_quoted_dag_id

-- name: dag_id_to_keep(dag_id)
JSON_QUOTE({{dag_id}})

-- name: variables()
-- Airflow's ids may have any collation. A variable would impose its own and lose the index, but
-- the result of JSON_UNQUOTE takes on that of the column that it meets.
v_quoted_dag_id, v_message text;
v_run_after time;
v_found boolean;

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

-- name: find_named_dag()
-- Takes the id from the table, since a caller's text may have characters that Airflow's columns cannot.
SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = {{spelling.as_airflows(text="p_dag_id")}};

-- name: lock_dag()
-- The Dag before the run, as the scheduler does.
SELECT COUNT(*) INTO v_found FROM dag WHERE dag_id = {{rules/common.dag_of_run(dag_run_id="p_dag_run_id")}} FOR UPDATE;

-- name: require_run(misfit)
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
SET v_message = CONCAT('AL004: ', {{rules/common.misfit_of_run(dag_run_id="p_dag_run_id", misfit)}});
IF v_message IS NOT NULL THEN
  SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
END IF;

-- name: find_column(table, column, into)
-- Sets the variable `into`, which starts out false, if the column is there.
BEGIN
  DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
  SELECT COUNT({{column}}) = 0 INTO {{into}} FROM {{table}} WHERE FALSE;
END;

-- name: require_fresh_snapshots(rule)
{{require_any_transaction()}}

-- name: named_dag()
{{dag_id()}}

-- name: lock_named_dag(mode)
-- A scheduler holds this row while it makes a run, and passes over the Dag while we do.
SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = {{spelling.as_airflows(text="p_dag_id")}} FOR {{mode}};
{{steps.refuse(if="v_quoted_dag_id IS NULL", code="001", message="no such Dag")}}

-- name: exclusive_lock()
UPDATE

-- name: require_row(table, id, what, locking)
SELECT COUNT(*) INTO v_found FROM {{table}} WHERE id = {{id}} {{locking}};
IF NOT v_found THEN
  SET v_message = CONCAT('AL001: no {{what}} has id ', {{id}});
  SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
END IF;

-- name: is_no_integer(argument)
p_{{argument}} IS NULL

-- name: is_no_boolean(argument)
-- BOOLEAN is TINYINT.
(p_{{argument}} IN (0, 1)) IS NOT TRUE
