-- Made from sql/routines/maintain/outcomes.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_outcomes() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_outcomes$$
CREATE PROCEDURE asset_link_outcomes(
  p_last_run_id BIGINT,
  p_how_many BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_swept_id BIGINT;
  DECLARE v_last_id BIGINT;
  DECLARE v_first_id BIGINT;
  DECLARE v_changes BIGINT;
  DECLARE v_successes BIGINT;
  DECLARE v_oldest_change BIGINT;
  DECLARE v_next_run_id BIGINT;
  DECLARE v_ids LONGTEXT CHARACTER SET utf8mb4;

  IF p_last_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: last_run_id must be an integer';
  END IF;
  IF p_how_many IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: how_many must be an integer';
  END IF;
  IF p_how_many NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: how_many must be from 0 to 2147483647';
  END IF;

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

    -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
    -- sign of a transaction that a procedure can see.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
        SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
      SAVEPOINT asset_link_probe;
      RELEASE SAVEPOINT asset_link_probe;
    END;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ MAX(id), MAX(id) - p_how_many + 1 FROM dag_run WHERE id <= p_last_run_id INTO v_last_id, v_first_id;
    SELECT v_last_id INTO v_next_run_id;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ swept_id FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id;
    IF v_swept_id IS NOT NULL THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(id) AS CHAR CHARACTER SET utf8mb4), '[]'), COUNT(*), COUNT(CASE state WHEN 'success' THEN 1 END), MIN(id)
      FROM (
        SELECT run.id, run.state
        FROM dag_run AS run
        WHERE run.id BETWEEN v_first_id AND v_last_id AND CASE run.state
          WHEN 'failed' THEN NOT ((SELECT 1 FROM asset_link_failed_run AS noted WHERE noted.dag_id = run.dag_id AND noted.run_id = run.run_id ) IS NOT NULL) AND (
            SELECT event_id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = run.id
            ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
          ) IS NOT NULL
          WHEN 'success' THEN ((SELECT 1 FROM asset_link_failed_run AS noted WHERE noted.dag_id = run.dag_id AND noted.run_id = run.run_id FOR UPDATE SKIP LOCKED) IS NOT NULL)
        END
        ORDER BY run.id DESC
        LIMIT 10
      ) AS changed
      INTO v_ids, v_changes, v_successes, v_oldest_change;

      IF v_changes > v_successes THEN
        INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_failed_run (dag_id, run_id, dag_run_id, failed_at, last_event_id, event_ids)
        SELECT run.dag_id, run.run_id, run.id, COALESCE(run.end_date, run.run_after), (
          SELECT event_id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = run.id
          ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
        ),
          (SELECT COALESCE(CAST(JSON_ARRAYAGG(event_id) AS CHAR CHARACTER SET utf8mb4), '[]') FROM dagrun_asset_event WHERE dag_run_id = run.id)
        FROM (SELECT listed.id FROM JSON_TABLE(v_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed) AS changed
        STRAIGHT_JOIN dag_run AS run ON run.id = changed.id
        WHERE COALESCE(run.state, '') = 'failed'
        ON DUPLICATE KEY UPDATE asset_link_failed_run.dag_run_id = asset_link_failed_run.dag_run_id;
      END IF;

      IF v_successes > 0 THEN
        -- In two steps, since on MySQL a DELETE would lock the run that it asks about.
        UPDATE /*+ SET_VAR(time_zone = '+00:00') */ asset_link_failed_run SET last_event_id = NULL
        WHERE (dag_run_id IN (
          SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
            SELECT listed.id FROM JSON_TABLE(v_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
          ) AS members (id)
        )) IS TRUE AND (
          SELECT state = 'success' AND run_id = asset_link_failed_run.run_id FROM dag_run WHERE id = asset_link_failed_run.dag_run_id
        );
        -- A plain DELETE waits for every locked row that it reads, even one that it would keep.
        DELETE /*+ SET_VAR(time_zone = '+00:00') NO_MERGE(unlocked) */ doomed
        FROM (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id IS NULL FOR UPDATE SKIP LOCKED) AS unlocked
        STRAIGHT_JOIN asset_link_failed_run AS doomed FORCE INDEX (PRIMARY) USING (dag_id, run_id);
      END IF;

      SELECT /*+ SET_VAR(time_zone = '+00:00') */ MAX(id) FROM dag_run WHERE id < CASE WHEN v_changes = 10 THEN v_oldest_change ELSE v_first_id END
      INTO v_next_run_id;
    END IF;
    SELECT v_next_run_id AS next_run_id;
  END;
  RELEASE SAVEPOINT asset_link_call;
END$$
DELIMITER ;
