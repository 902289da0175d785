-- Made from sql/mysql/dismiss.sql by "npm run migrations". Never edit it.

DELIMITER $$
DROP PROCEDURE IF EXISTS asset_link_dismiss$$
-- Notes that the events in the JSON array p_event_ids need no run of the Dag, or with p_undo that they do after all.
CREATE PROCEDURE IF NOT EXISTS asset_link_dismiss(
  p_dag_id TEXT CHARACTER SET utf8mb4, p_event_ids LONGTEXT CHARACTER SET utf8mb4, p_note TEXT CHARACTER SET utf8mb4, p_undo BOOLEAN
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but
  -- the result of JSON_UNQUOTE takes on that of the column that it meets.
  DECLARE v_quoted_dag_id TEXT CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF p_event_ids IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: event_ids must be text';
  END IF;
  -- BOOLEAN is TINYINT.
  IF p_undo IS NULL OR p_undo NOT IN (0, 1) THEN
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

  -- One caller at a time, and none while a scheduler makes a run.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) FOR UPDATE;
  IF v_quoted_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = 'AL001: no such Dag';
  END IF;

  -- Those of events that have been cleaned.
  DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_dismissal
  WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
  IF p_undo THEN
    DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_dismissal
    -- Without IS TRUE, PostgreSQL makes this a join, and reads the whole list for each row.
    WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND (event_id IN (
      SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
        SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS members (id)
    )) IS TRUE;
  ELSE
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
    SELECT JSON_UNQUOTE(v_quoted_dag_id), e.timestamp, e.id, NOW(6), p_note
    FROM (
      SELECT DISTINCT id FROM (SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS named
    ) AS wanted
    -- Joins the event `e` by its key, and never the other way round.
    STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
    WHERE NOT ((
      SELECT 1 FROM asset_link_dismissal AS dismissal
      WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
    ) IS NOT NULL);
  END IF;
  SELECT ROW_COUNT() AS changed;
END$$
DELIMITER ;
