-- Made from sql/routines/operate/requeue_events.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_requeue_events() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_requeue_events$$
CREATE PROCEDURE asset_link_requeue_events(
  p_dag_id LONGTEXT CHARACTER SET utf8mb4,
  p_event_ids LONGTEXT CHARACTER SET utf8mb4,
  p_unconsumed BOOLEAN
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_queued_ids LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_queued BIGINT;
  DECLARE v_requeue_listed_queue_names_events BOOLEAN;
  DECLARE v_requeue_listed_by_mark BOOLEAN;
  DECLARE v_requeue_listed_is_partitioned BOOLEAN;
  DECLARE v_requeue_listed_last_run_at DATETIME(6);
  DECLARE v_requeue_listed_needing_exceptions LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_requeue_listed_outliving_the_mark LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_requeue_listed_needing_rows LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF p_event_ids IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: event_ids must be text';
  END IF;
  IF (p_unconsumed IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: unconsumed must be true or false';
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
    -- Gives each of the events a queue row, an exception or both, as it needs them to reach the Dag's next runs.
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
      SET v_requeue_listed_queue_names_events = FALSE;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_requeue_listed_queue_names_events FROM asset_dag_run_queue WHERE FALSE;
    END;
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
    END, p_unconsumed AND NOT v_requeue_listed_queue_names_events,
      ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE)
    INTO v_requeue_listed_last_run_at, v_requeue_listed_by_mark, v_requeue_listed_is_partitioned;

    -- Whether a 3.0 scheduler takes alias events depends on the plugin, so that is left to the caller.
    WITH judged AS (
      SELECT e.id,
        v_requeue_listed_by_mark AND (
          NOT COALESCE(e.state IN ('waiting', 'owed'), e.timestamp > v_requeue_listed_last_run_at, TRUE)
          -- A first run starts where the Dag subscribed.
          OR (e.state IS NULL AND (e.direct_since < e.timestamp OR e.alias_since < e.timestamp OR e.reference_since < e.timestamp) IS NOT TRUE)
          -- Only an exception carries such an event through the upgrade to 3.4.
          OR (e.state = 'waiting' AND e.timestamp <= v_requeue_listed_last_run_at) IS TRUE
        ) AS needs_exception,
        v_requeue_listed_by_mark AND CASE WHEN v_requeue_listed_last_run_at IS NULL THEN
          (SELECT CASE WHEN linked_at > e.timestamp THEN linked_at ELSE e.timestamp END FROM asset_link_mark AS mark WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
            <= (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                UNION ALL
                SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                UNION ALL
                SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                UNION ALL
                SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              ) AS schedule_row
              WHERE CASE kind
                WHEN 'asset' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                WHEN 'alias' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                WHEN 'name' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                WHEN 'uri' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                ELSE TRUE
              END
            )
          AND NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)
        END IS TRUE AS must_outlive_mark,
        CASE
          WHEN v_requeue_listed_queue_names_events THEN NOT (
            SELECT EXISTS (
              SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_event_id = e.id
            )
            FROM (SELECT 0 AS asset_event_id) AS before_3_4
          )
          -- Before 3.4, the asset's row covers the events up to its time.
          ELSE (
            SELECT created_at >= e.timestamp
              -- This row is the only sign that a Dag which has never run is older than its schedule rows.
              OR (p_unconsumed AND v_requeue_listed_last_run_at IS NULL AND created_at < (
                SELECT MIN(created_at)
                FROM (
                  SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  UNION ALL
                  SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  UNION ALL
                  SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  UNION ALL
                  SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                ) AS schedule_row
                WHERE CASE kind
                  WHEN 'asset' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                  WHEN 'alias' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                  WHEN 'name' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.name') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                  WHEN 'uri' THEN ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                  ELSE TRUE
                END
              ))
            FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND asset_id = e.asset_id
          ) IS NOT TRUE
        END AS needs_row
      FROM (
        SELECT e.id, e.asset_id, e.timestamp, COALESCE((SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
          SELECT CASE
            WHEN ((
              SELECT 1
              FROM asset_link_pause AS pause
              WHERE pause.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND CASE
                WHEN (
                  SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN JSON_TABLE(pause.asset_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
                  WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                  LIMIT 1
                ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                WHEN e.id > pause.after_id AND e.id <= pause.last_id
                THEN ((
                  SELECT 1
                  FROM dag_schedule_asset_alias_reference AS by_alias
                  WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND by_alias.created_at < e.timestamp
                    AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                    AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)
                  LIMIT 1
                ) IS NOT NULL)
              END
              LIMIT 1
            ) IS NOT NULL) THEN 'owed'
            WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
            ELSE 'waiting'
          END
          FROM asset_link_mark AS mark
          WHERE mark.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND e.timestamp > mark.since
        )) AS state,
          (
            SELECT MIN(created_at) FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)) AS way
            WHERE way.asset_id = e.asset_id AND way.route = 'direct'
          ) AS direct_since,
          (
            SELECT MIN(created_at) FROM (SELECT dag_id, asset_id, 'direct' AS route, created_at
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
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.asset_ref.uri') FROM dag AS defined WHERE defined.dag_id = JSON_UNQUOTE(v_quoted_dag_id)) IS NOT FALSE)) AS way
            WHERE way.asset_id = e.asset_id AND way.route = 'reference'
          ) AS reference_since,
          (
            SELECT MIN(created_at) FROM (SELECT dag_id, alias_id, created_at
            FROM dag_schedule_asset_alias_reference AS scheduled
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND ((SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.alias') FROM dag AS defined WHERE defined.dag_id = scheduled.dag_id) IS NOT FALSE)) AS by_alias
            WHERE (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
          ) AS alias_since
        FROM (
          SELECT DISTINCT id FROM (
            SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
          ) AS given
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        LIMIT 9223372036854775807 -- Or each column is worked out again wherever it is named.
      ) AS e
      WHERE CASE
        WHEN (e.state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE OR ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id = e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL) THEN FALSE
        WHEN ((
          SELECT 1 FROM asset_link_dismissal AS dismissal
          WHERE dismissal.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND dismissal.event_at = e.timestamp AND dismissal.event_id = e.id
        ) IS NOT NULL) THEN FALSE
        WHEN COALESCE(e.direct_since, e.alias_since, e.reference_since) IS NULL THEN FALSE
        WHEN (e.direct_since < e.timestamp OR e.alias_since < e.timestamp OR e.reference_since < e.timestamp) IS NOT TRUE AND e.state IS NULL AND NOT (
          EXISTS (
            SELECT 1 FROM asset_dag_run_queue AS queued
            WHERE queued.target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND queued.asset_id = e.asset_id
              AND (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) <= e.timestamp
          )
          OR (
            SELECT 1 FROM asset_event AS earlier
            WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id = earlier.id
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL)
            LIMIT 1
          ) IS NOT NULL
        ) THEN FALSE
        ELSE CASE
          WHEN NOT v_requeue_listed_is_partitioned AND (
            SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
            FROM (SELECT NULL AS partition_key) AS earlier_release
          ) IS NOT NULL THEN 'partition_key'
          ELSE CASE
            WHEN v_requeue_listed_is_partitioned THEN 'partitioned'
            WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
            WHEN v_requeue_listed_queue_names_events OR p_unconsumed THEN NULL
            ELSE COALESCE(
              CASE
                WHEN CASE
                  WHEN e.direct_since < e.timestamp THEN 'direct'
                  WHEN e.alias_since < e.timestamp THEN 'alias'
                  WHEN e.reference_since < e.timestamp THEN 'reference'
                  WHEN e.direct_since IS NOT NULL THEN 'direct'
                  WHEN e.alias_since IS NOT NULL THEN 'alias'
                  ELSE 'reference'
                END = 'reference' THEN 'reference_ignored'
                WHEN CASE
                  WHEN e.direct_since < e.timestamp THEN 'direct'
                  WHEN e.alias_since < e.timestamp THEN 'alias'
                  WHEN e.reference_since < e.timestamp THEN 'reference'
                  WHEN e.direct_since IS NOT NULL THEN 'direct'
                  WHEN e.alias_since IS NOT NULL THEN 'alias'
                  ELSE 'reference'
                END = 'alias' AND FALSE THEN 'alias_ignored'
              END,
              CASE WHEN e.timestamp <= v_requeue_listed_last_run_at THEN 'window_passed' END
            )
          END
        END IS NULL
      END
    )
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), COALESCE(CAST(JSON_ARRAYAGG(id) AS CHAR CHARACTER SET utf8mb4), '[]'),
      (SELECT COALESCE(CAST(JSON_ARRAYAGG(id) AS CHAR CHARACTER SET utf8mb4), '[]') FROM judged WHERE needs_exception OR must_outlive_mark),
      (SELECT COALESCE(CAST(JSON_ARRAYAGG(id) AS CHAR CHARACTER SET utf8mb4), '[]') FROM judged WHERE must_outlive_mark),
      (SELECT COALESCE(CAST(JSON_ARRAYAGG(id) AS CHAR CHARACTER SET utf8mb4), '[]') FROM judged WHERE needs_row)
    FROM judged
    WHERE needs_exception OR must_outlive_mark OR needs_row
    INTO v_queued, v_queued_ids, v_requeue_listed_needing_exceptions, v_requeue_listed_outliving_the_mark, v_requeue_listed_needing_rows;

    IF v_requeue_listed_needing_exceptions <> '[]' THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'owed', NULL
      FROM (
        SELECT JSON_UNQUOTE(v_quoted_dag_id) AS dag_id, e.id, e.timestamp FROM (
          SELECT listed.id FROM JSON_TABLE(v_requeue_listed_needing_exceptions, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ) AS chosen
      ON DUPLICATE KEY UPDATE state = 'owed', dag_run_id = NULL;
    END IF;
    -- A Dag that is made again keeps what was asked for since, which it tells by this time.
    IF v_requeue_listed_outliving_the_mark <> '[]' THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_exception (dag_id, event_at, event_id, state)
      SELECT JSON_UNQUOTE(v_quoted_dag_id), e.timestamp, e.id, 'owed'
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_requeue_listed_outliving_the_mark, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ON DUPLICATE KEY UPDATE again_at = UTC_TIMESTAMP(6);
    END IF;
    IF NOT v_requeue_listed_queue_names_events THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
      SELECT asset_id, target_dag_id, created_at FROM (
        SELECT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id) AS target_dag_id, MAX(CASE WHEN e.timestamp <= v_requeue_listed_last_run_at THEN v_requeue_listed_last_run_at - INTERVAL (-1) SECOND ELSE e.timestamp END) AS created_at
        FROM (
          SELECT listed.id FROM JSON_TABLE(v_requeue_listed_needing_rows, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        GROUP BY e.asset_id
      ) AS excluded
      ON DUPLICATE KEY UPDATE created_at = GREATEST(asset_dag_run_queue.created_at, excluded.created_at);
    END IF;

    -- From 3.4 each event gets a row of its own.
    IF v_requeue_listed_queue_names_events THEN
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
      SELECT e.asset_id, JSON_UNQUOTE(v_quoted_dag_id), e.timestamp, e.id
      FROM (
        SELECT listed.id FROM JSON_TABLE(v_requeue_listed_needing_rows, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
      ON DUPLICATE KEY UPDATE asset_dag_run_queue.asset_id = asset_dag_run_queue.asset_id;
    END IF;
    SELECT v_queued AS queued, v_queued_ids AS queued_ids;
  END;
  RELEASE SAVEPOINT asset_link_call;
END$$
DELIMITER ;
