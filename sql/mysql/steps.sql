-- How MySQL spells the procedural SQL in sql/routines.

-- name: for_update()
FOR UPDATE

-- name: for_update_skip_locked()
FOR UPDATE SKIP LOCKED

-- name: lock_or_skip(table)
FOR UPDATE OF {{table}} SKIP LOCKED

-- name: unless_there(table, column)
ON DUPLICATE KEY UPDATE {{table}}.{{column}} = {{table}}.{{column}}

-- name: or_update(key, assignments)
ON DUPLICATE KEY UPDATE {{assignments}}

-- name: lower_to_least(variable, list, query)
-- One at a time, since in a correlated subquery MySQL would read each from its first event.
BEGIN
  DECLARE each_id BIGINT;
  DECLARE each_one CURSOR FOR {{spelling.numbers(array=list)}};
  DECLARE EXIT HANDLER FOR NOT FOUND CLOSE each_one;
  OPEN each_one;
  LOOP
    FETCH each_one INTO each_id;
    SELECT LEAST({{variable}}, COALESCE((
      {{query}}
    ), {{variable}}))
    INTO {{variable}};
  END LOOP;
END;

-- name: each_id()
each_id

-- name: delete_unlocked_queue_rows(dag_id)
DELETE /*+ NO_MERGE(unlocked) */ queued
FROM (SELECT asset_id FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} FOR UPDATE SKIP LOCKED) AS unlocked
STRAIGHT_JOIN asset_dag_run_queue AS queued FORCE INDEX (PRIMARY)
  ON queued.asset_id = unlocked.asset_id AND queued.target_dag_id = {{dag_id}};

-- name: delete_unlocked(table, key, condition)
-- A plain DELETE waits for every locked row that it reads, even one that it would keep.
DELETE /*+ NO_MERGE(unlocked) */ doomed
FROM (SELECT {{key}} FROM {{table}} WHERE {{condition}} FOR UPDATE SKIP LOCKED) AS unlocked
STRAIGHT_JOIN {{table}} AS doomed FORCE INDEX (PRIMARY) USING ({{key}});

-- name: begin_unless_blocked(name)
-- If a statement before `end_unless_blocked` meets a lock, they are all undone, and the routine goes on. MySQL's shortest wait is
-- a second, so they use `lock_at_once` first. That cannot see a lock on a gap or a table: after such a wait, they rest for a while.
IF (@asset_link_{{name}}_rests_until > UTC_TIMESTAMP()) IS NOT TRUE THEN
  SAVEPOINT asset_link_attempt;
  BEGIN
    DECLARE EXIT HANDLER FOR 3572 ROLLBACK TO SAVEPOINT asset_link_attempt; -- NOWAIT has met a lock.
    DECLARE EXIT HANDLER FOR 1205 -- A wait has timed out.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 -- Under innodb_rollback_on_timeout, that has ended the transaction.
        SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1205, MESSAGE_TEXT = 'Lock wait timeout exceeded';
      ROLLBACK TO SAVEPOINT asset_link_attempt;
      SET @asset_link_{{name}}_rests_until = UTC_TIMESTAMP() + INTERVAL 5 SECOND;
    END;

-- name: end_unless_blocked()
  END;
END IF;

-- name: lock_at_once(table, condition)
-- Fails where a write to these rows of `table` would wait. With COUNT(*) of a whole table, MySQL forgets NOWAIT.
BEGIN
  DECLARE v_locked BIGINT;
  SELECT SUM(1) INTO v_locked FROM {{table}} WHERE {{condition}} FOR UPDATE NOWAIT;
END;

-- name: lock_exceptions_at_once(rows)
-- The same for the exceptions of `rows`, which another transaction may have inserted and not yet committed.
BEGIN
  DECLARE v_locked BIGINT;
  SELECT COUNT(*) INTO v_locked
  FROM (
    {{rows}}
  ) AS chosen
  STRAIGHT_JOIN asset_link_exception AS noted FORCE INDEX (PRIMARY)
    ON noted.dag_id = chosen.dag_id AND noted.event_at = chosen.timestamp AND noted.event_id = chosen.id
  FOR UPDATE OF noted NOWAIT;
END;

-- name: allow_for_open_producers(closed_at, gaps)
-- Moves the time `closed_at` back, so that no open transaction can fill one of `gaps` that was watched until then.
-- A row that is not committed cannot be read, but its lock can be met.
BEGIN
  DECLARE v_locked BIGINT;
  DECLARE CONTINUE HANDLER FOR 3572 SET {{closed_at}} = {{times.beginning_of_time()}};
  SELECT SUM(1) INTO v_locked
  FROM ({{gaps}}) AS gap
  {{scans.join_events_between(first_id="gap.first_id", last_id="gap.last_id")}}
  FOR SHARE OF e NOWAIT;
END;

-- name: procedure(name, parameters, variables, body, access)
CREATE PROCEDURE {{name}}(
  {{parameters}}
)
{{access}} SQL DATA
SQL SECURITY INVOKER
BEGIN
  {{variables}}

  {{body}}
END

-- name: block(body)
routine: BEGIN
  {{body}}
END;

-- name: atomic_block(body)
-- A CALL is not atomic, so a `body` that writes more than once is undone by hand.
SAVEPOINT asset_link_call;
routine: BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION
  BEGIN
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
      ROLLBACK TO SAVEPOINT asset_link_call;
    END;
    RESIGNAL;
  END;

  {{body}}
END;
RELEASE SAVEPOINT asset_link_call;

-- name: find_dag(name, into)
-- Airflow's ids may have any collation. A variable would impose its own and lose the index, but the result of JSON_UNQUOTE takes
-- on that of the column that it meets. `name` is looked up, since a caller's text may have characters that Airflow's columns cannot.
SELECT JSON_QUOTE(MAX(dag_id)) INTO {{into}} FROM dag WHERE dag_id = {{spelling.as_airflows(text=name)}};

-- name: refuse(if, code, message)
IF {{if}} THEN
  SIGNAL SQLSTATE 'AL{{code}}' SET MYSQL_ERRNO = 45{{code}}, MESSAGE_TEXT = 'AL{{code}}: {{message}}';
END IF;

-- name: take_write_lock()

-- name: for_share()
FOR SHARE

-- name: name_limit(variable, value)
-- LIMIT takes no expression, so its `value` goes through a variable.
SET {{variable}} = {{value}};

-- name: limit(variable, value)
{{variable}}

-- name: stop_unless(condition)
