-- Made from sql/routines/operate/replay.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_replay() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_replay$$
CREATE PROCEDURE asset_link_replay(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_event_ids LONGTEXT CHARACTER SET utf8mb4
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_queue_names_events BOOLEAN;
  DECLARE v_chosen LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_queued BIGINT;
  DECLARE v_unrecorded_run_id BIGINT;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF p_event_ids IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: event_ids must be text';
  END IF;

  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but the result of JSON_UNQUOTE takes
  -- on that of the column that it meets. `name` is looked up, since a caller's text may have characters that Airflow's columns cannot.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id));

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
    -- A scheduler holds this row while it makes a run, and passes over the Dag while we do.
    BEGIN
      DECLARE v_found BOOLEAN;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) INTO v_found FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) FOR SHARE;
      IF NOT v_found THEN
        SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = 'AL001: no such Dag';
      END IF;
    END;
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
      SET v_queue_names_events = FALSE;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_queue_names_events FROM asset_dag_run_queue WHERE FALSE;
    END;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG(e.id) AS CHAR CHARACTER SET utf8mb4), '[]'), COUNT(*)
    FROM (
      SELECT DISTINCT id FROM (
        SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS given
    ) AS wanted
    STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
    WHERE NOT ((
      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
    ) IS TRUE) AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
      AND ((e.asset_id IN (
        SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
          SELECT DISTINCT asset_id
          FROM (
            SELECT dag_id, asset_id, 'direct' AS route, created_at
            FROM dag_schedule_asset_reference AS scheduled
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
            UNION ALL
            SELECT dag_id, asset.id, 'reference', scheduled.created_at
            FROM dag_schedule_asset_name_reference AS scheduled
            JOIN asset ON asset.name = scheduled.name
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
            UNION ALL
            SELECT dag_id, asset.id, 'reference', scheduled.created_at
            FROM dag_schedule_asset_uri_reference AS scheduled
            JOIN asset ON asset.uri = scheduled.uri
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
          ) AS subscription
        ) AS members (id)
      )) OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND TRUE
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
          AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
        LIMIT 1
      ) IS NOT NULL))
      AND NOT ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
      ) IS NOT NULL)
    INTO v_chosen, v_queued;

    -- When a scheduler records this run, its links must not count as the replay.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ MAX(run.id) FROM dag_run AS run
    WHERE run.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run.run_type = 'asset_triggered' AND NOT ((
      SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
        run.id < mark.dag_run_id AND run.run_after <= mark.run_after
        AND (run.queued_at > mark.linked_at AND (
          SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
          FROM (SELECT TIMESTAMP '1970-01-01 00:00:01.000000' AS created_at) AS earlier_release
        ) > mark.linked_at) IS NOT TRUE
      ))
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = run.dag_id
    ) IS TRUE)
    INTO v_unrecorded_run_id;

    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id, again_at)
    SELECT JSON_UNQUOTE(v_quoted_dag_id), e.timestamp, e.id, 'owed', v_unrecorded_run_id, UTC_TIMESTAMP(6)
    FROM (
      SELECT listed.id FROM JSON_TABLE(v_chosen, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
    ) AS wanted
    STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
    ON DUPLICATE KEY UPDATE state = 'owed', dag_run_id = v_unrecorded_run_id, again_at = UTC_TIMESTAMP(6);

    -- Writes queue rows for the events in the JSON array event_ids: one for each asset, or from 3.4 one for each event.
    IF NOT v_queue_names_events THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
      SELECT DISTINCT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id), UTC_TIMESTAMP(6)
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_chosen, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ON DUPLICATE KEY UPDATE asset_dag_run_queue.asset_id = asset_dag_run_queue.asset_id;
    END IF;

    IF v_queue_names_events THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
      SELECT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id), UTC_TIMESTAMP(6), e.id
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_chosen, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ON DUPLICATE KEY UPDATE asset_dag_run_queue.asset_id = asset_dag_run_queue.asset_id;
    END IF;
    SELECT v_queued AS queued;
  END;
  RELEASE SAVEPOINT asset_link_call;
END$$
DELIMITER ;
