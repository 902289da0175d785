-- Made from sql/rules/dismiss.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_dismiss() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_dismiss$$
CREATE PROCEDURE asset_link_dismiss(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_event_ids LONGTEXT CHARACTER SET utf8mb4,
  p_note LONGTEXT CHARACTER SET utf8mb4,
  p_undo BOOLEAN
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but
  -- the result of JSON_UNQUOTE takes on that of the column that it meets.
  DECLARE v_quoted_dag_id, v_message LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_run_after DATETIME(6);
  DECLARE v_found BOOLEAN;
  DECLARE v_before, v_changed BIGINT;
  DECLARE v_last_run_at DATETIME(6);

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF p_event_ids IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: event_ids must be text';
  END IF;

  IF (p_undo IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: undo must be true or false';
  END IF;
  -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
  -- sign of a transaction that a procedure can see.
  BEGIN
    DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
      SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
    SAVEPOINT asset_link_probe;
    RELEASE SAVEPOINT asset_link_probe;
  END;
  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) FOR UPDATE;
  IF v_quoted_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = 'AL001: no such Dag';
  END IF;

  -- A CALL is not atomic.
  SAVEPOINT asset_link_call;
  BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION
    BEGIN
      BEGIN
        DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
        ROLLBACK TO SAVEPOINT asset_link_call;
      END;
      RESIGNAL;
    END;

    -- A dismissal goes with its event.
    DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_dismissal
    WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
    SELECT COUNT(*) FROM asset_link_dismissal WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) INTO v_before;

    IF p_undo THEN
      DELETE FROM asset_link_dismissal WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (event_id IN (
        SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS members (id)
      )) IS TRUE;
      UPDATE asset_link_exception SET state = 'owed' WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND state = 'dismissed' AND (event_id IN (
        SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS members (id)
      )) IS TRUE;
    END IF;

    IF NOT p_undo THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
      SELECT JSON_UNQUOTE(v_quoted_dag_id), e.timestamp, e.id, NOW(6), p_note
      FROM (
        SELECT DISTINCT id FROM (SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS named
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ON DUPLICATE KEY UPDATE asset_link_dismissal.note = asset_link_dismissal.note;

      SELECT /*+ SET_VAR(time_zone = '+00:00') */ CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1000) IS NULL
        -- A Dag with few runs: read them all.
        THEN (
          SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
          FROM dag_run
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
        )
        -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
        ELSE (
          SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
          FROM dag_run
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
          ORDER BY run_after DESC
          LIMIT 1
        )
      END
      INTO v_last_run_at;
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'dismissed', NULL
      FROM (
        SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, e.id, e.timestamp
        FROM (
          SELECT DISTINCT id FROM (SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS named
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        WHERE NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) AND COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
          SELECT CASE
            WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
            ELSE 'waiting'
          END
          FROM asset_link_mark AS mark
          WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
        )) IN ('waiting', 'owed'), e.timestamp > v_last_run_at, TRUE)
      ) AS chosen
      ON DUPLICATE KEY UPDATE state = 'dismissed', dag_run_id = NULL;
    END IF;

    SELECT ABS(COUNT(*) - v_before) FROM asset_link_dismissal WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) INTO v_changed;
  END;
  RELEASE SAVEPOINT asset_link_call;
  SELECT v_changed AS changed;
END$$
DELIMITER ;
