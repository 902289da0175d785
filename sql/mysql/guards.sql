-- What a routine checks and locks before it writes. docs/routines.md lists the error codes.

-- name: quoted_dag_id()
-- Airflow's ids may have any collation. A variable would impose its own and lose the index, but
-- the result of JSON_UNQUOTE takes on that of the column that it meets.
DECLARE v_quoted_dag_id TEXT CHARACTER SET utf8mb4;

-- name: dag_id()
JSON_UNQUOTE(v_quoted_dag_id)

-- name: variables()
{{quoted_dag_id()}}
DECLARE v_run_after DATETIME(6);
DECLARE v_found BOOLEAN;
DECLARE v_message VARCHAR(128) CHARACTER SET utf8mb4;
DECLARE v_count INTEGER;

-- name: require_id(argument)
IF p_{{argument}} IS NULL THEN
  SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: {{argument}} must be an integer';
END IF;

-- name: require_boolean(argument)
-- BOOLEAN is TINYINT.
IF p_{{argument}} IS NULL OR p_{{argument}} NOT IN (0, 1) THEN
  SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: {{argument}} must be true or false';
END IF;

-- name: require_text(argument)
IF p_{{argument}} IS NULL THEN
  SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: {{argument}} must be text';
END IF;

-- name: require_count(argument)
{{require_id(argument)}}
IF p_{{argument}} NOT BETWEEN 0 AND 2147483647 THEN
  SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002,
    MESSAGE_TEXT = 'AL002: {{argument}} must be from 0 to 2147483647';
END IF;

-- name: require_cap()
{{require_id(argument="max_events")}}
IF p_max_events NOT BETWEEN 1 AND 2147483647 THEN
  SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: max_events must be from 1 to 2147483647';
END IF;

-- name: require_schema(table, column, present, message)
-- Asking information_schema would cost more than a small link does.
BEGIN
  DECLARE v_present BOOLEAN DEFAULT FALSE;
  DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
  SELECT COUNT({{column}}) = 0 INTO v_present FROM {{table}} WHERE FALSE;
  IF v_present <> {{present}} THEN
    SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003,
      MESSAGE_TEXT = 'AL003: {{message}}';
  END IF;
END;

-- name: require_transaction()
-- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
-- sign of a transaction that a procedure can see.
BEGIN
  DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
    SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
  SAVEPOINT asset_link_probe;
  RELEASE SAVEPOINT asset_link_probe;
END;

-- name: find_dag()
-- Takes the id from the table, since a caller's text may have characters that Airflow's columns cannot.
SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id));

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

-- name: stop_if_linked()
{{stop_if_linked_and(answer="SELECT 0 AS linked, v_count AS consumed")}}

-- name: stop_if_linked_with(more)
{{stop_if_linked_and(answer="SELECT 0 AS linked, v_count AS consumed, {{more}} AS more")}}

-- name: stop_if_linked_and(answer)
-- A locking read: a snapshot could miss the links of the caller that held the run before us.
SELECT COUNT(*) INTO v_count FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id FOR SHARE;
IF v_count > 0 THEN
  {{answer}};
  LEAVE routine;
END IF;

-- name: find_column(table, column, into)
-- Sets the variable `into`, which starts out false, if the column is there.
BEGIN
  DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
  SELECT COUNT({{column}}) = 0 INTO {{into}} FROM {{table}} WHERE FALSE;
END;

-- name: undo_on_error(savepoint)
DECLARE EXIT HANDLER FOR SQLEXCEPTION
BEGIN
  BEGIN
    DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
    ROLLBACK TO SAVEPOINT {{savepoint}};
  END;
  RESIGNAL;
END;
