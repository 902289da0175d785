-- Made from sql/mysql/waiting.sql by "npm run migrations". Never edit it.

DELIMITER $$
DROP PROCEDURE IF EXISTS asset_link_waiting$$
-- Counts up to p_most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
CREATE PROCEDURE IF NOT EXISTS asset_link_waiting(
  p_dag_id TEXT CHARACTER SET utf8mb4,
  p_unconsumed BOOLEAN,
  p_most_events BIGINT
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but
  -- the result of JSON_UNQUOTE takes on that of the column that it meets.
  DECLARE v_quoted_dag_id TEXT CHARACTER SET utf8mb4;
  DECLARE v_lower_bound, v_upper_bound DATETIME(6);
  DECLARE v_spared JSON DEFAULT JSON_ARRAY();

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  -- BOOLEAN is TINYINT.
  IF p_unconsumed IS NULL OR p_unconsumed NOT IN (0, 1) THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: unconsumed must be true or false';
  END IF;
  IF p_most_events IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: most_events must be an integer';
  END IF;
  IF p_most_events NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002,
      MESSAGE_TEXT = 'AL002: most_events must be from 0 to 2147483647';
  END IF;
  -- Every column that the rule reads is still there in 3.4, so only this stops it giving a wrong answer.
  -- Asking information_schema would cost more than a small link does.
  BEGIN
    DECLARE v_present BOOLEAN DEFAULT FALSE;
    DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
    SELECT COUNT(asset_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
    IF v_present <> TRUE THEN
      SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003,
        MESSAGE_TEXT = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
    END IF;
  END;
  -- Asking information_schema would cost more than a small link does.
  BEGIN
    DECLARE v_present BOOLEAN DEFAULT FALSE;
    DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
    SELECT COUNT(asset_event_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
    IF v_present <> FALSE THEN
      SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003,
        MESSAGE_TEXT = 'AL003: the window rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
    END IF;
  END;
  -- Takes the id from the table, since a caller's text may have characters that Airflow's columns cannot.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id));

  -- In UTC, where no hour repeats. Unlike a saved and restored time_zone, the hint survives KILL QUERY.
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, upper_bound INTO v_lower_bound, v_upper_bound
  FROM (
    -- The Dag's last run, or with none, the start of its subscription.
    -- Events are later than lower_bound, and no later than upper_bound.
    SELECT
      CASE
        WHEN NOT FALSE AND schedule_made > earliest THEN (
          SELECT CASE WHEN MIN(since) > earliest THEN MIN(since) ELSE earliest END
          FROM (
            -- Times at which the Dag was already scheduled on assets. Its schedule rows alone would not do:
            -- Airflow deletes them while the Dag's file is broken or missing, and makes them anew.
            SELECT known.schedule_made AS since
            UNION ALL
            SELECT NULL
            UNION ALL
            SELECT MIN(CASE WHEN run_type = 'asset_triggered' THEN run_after END) FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            UNION ALL
            SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) - INTERVAL 1 MICROSECOND
            FROM asset_dag_run_queue AS queued
            WHERE queued.target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND queued.created_at < known.schedule_made
          ) AS signs
        )
        ELSE earliest
      END AS lower_bound,
      -- Whatever is visible is taken, so nothing is left behind when the caller clears the queue.
      -- The greatest TIMESTAMP. In strict mode, comparing the column with anything later fails an INSERT.
      TIMESTAMP '2038-01-19 03:14:07.999999' AS upper_bound
    FROM (
      SELECT
        (
          -- MAX skips NULL on every engine, which GREATEST does not.
          SELECT MAX(bound)
          FROM (
            SELECT CASE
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
            END - INTERVAL 0 SECOND AS bound
            UNION ALL
            SELECT TIMESTAMP '1970-01-01 00:00:01.000000'
          ) AS candidates
        ) AS earliest,
        (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            UNION ALL
            SELECT dag_id, created_at FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
          ) AS reference
        ) AS schedule_made
      LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
    ) AS known
  ) AS bounds;
  -- Leaves the variables as they are for an account that may not read the record.
  BEGIN
    DECLARE CONTINUE HANDLER FOR 1142, 1146 BEGIN END; -- Not granted, no such table.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ JSON_ARRAYAGG(id)
    FROM (
      -- Ids of the events that need no run of the Dag, whatever its links say.
      SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
      FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
      -- A join that reads its left side first, where that can be asked for.
      STRAIGHT_JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= v_lower_bound AND noted.first_event_at <= TIMESTAMP '2038-01-19 03:14:07.999999' AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
      -- Joins a row `listed` for each of those ids, which is `listed.value`.
      CROSS JOIN JSON_TABLE(noted.event_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
      -- Joins the event `e` by its key, and never the other way round.
      STRAIGHT_JOIN asset_event AS e ON e.id = listed.value
      WHERE e.timestamp <= noted.last_event_at) AS of_gone_runs
      UNION ALL
      SELECT dag_id, id FROM (SELECT folded.dag_id, folded.id, folded.asset_id, folded.timestamp
      FROM (
        -- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
        SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
        FROM (
          SELECT
            dags.dag_id, asset_id, by_alias, first_at, first_id, last_at, last_id,
            CASE WHEN first_at < v_lower_bound THEN v_lower_bound ELSE first_at END AS since,
            CASE WHEN last_at > TIMESTAMP '2038-01-19 03:14:07.999999' THEN TIMESTAMP '2038-01-19 03:14:07.999999' ELSE last_at END AS until
          FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
          -- A join that reads its left side first, where that can be asked for.
          STRAIGHT_JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
          WHERE last_at >= v_lower_bound AND first_at <= TIMESTAMP '2038-01-19 03:14:07.999999' AND times = 1
        ) AS wanted
        -- Joined by a range, for the reason given in `asset_events`.
        STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
          AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
      ) AS folded
      WHERE (folded.timestamp, folded.id) >= (folded.first_at, folded.first_id)
        AND (folded.timestamp, folded.id) <= (folded.last_at, folded.last_id)
        AND (NOT folded.by_alias OR ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = folded.dag_id
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = folded.id) = 1
          LIMIT 1
        ) IS NOT NULL))) AS of_old_runs) AS delivered
      UNION ALL
      SELECT id FROM (SELECT dags.dag_id, event_id AS id
      FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
      -- A join that reads its left side first, where that can be asked for.
      STRAIGHT_JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
      WHERE event_at BETWEEN v_lower_bound AND TIMESTAMP '2038-01-19 03:14:07.999999' AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
    ) AS spared
    INTO v_spared;
  END;
  WITH source AS (
    -- With an empty queue only stranded events can wait. The unconsumed rule strands none, and a Dag that is
    -- switched off expects no run.
    SELECT asset_id, is_whole
    FROM (
      -- The assets that the Dag's events are on, and whether it takes all of an asset's or only its aliases'.
      SELECT asset_id, MAX(is_whole) AS is_whole
      FROM (
        SELECT asset_id, 1 AS is_whole FROM (SELECT /*+ NO_DERIVED_CONDITION_PUSHDOWN() */ DISTINCT asset_id
        FROM (
          -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
          SELECT dag_id, asset_id, 'direct' AS route, created_at
          FROM dag_schedule_asset_reference
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
          UNION ALL
          SELECT dag_id, asset.id, 'reference', by_name.created_at
          FROM dag_schedule_asset_name_reference AS by_name
          JOIN asset ON asset.name = by_name.name
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
          UNION ALL
          SELECT dag_id, asset.id, 'reference', by_uri.created_at
          FROM dag_schedule_asset_uri_reference AS by_uri
          JOIN asset ON asset.uri = by_uri.uri
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
        ) AS subscription
        WHERE TRUE OR route = 'direct') AS whole
        UNION ALL
        SELECT resolved.asset_id, 0
        FROM dag_schedule_asset_alias_reference AS by_alias
        JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      ) AS ways
      GROUP BY asset_id
    ) AS scheduled
    WHERE NOT ((
      SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(v_quoted_dag_id))
      FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
    ) IS TRUE) AND (
      EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id))
      OR (NOT p_unconsumed AND EXISTS (SELECT 1 FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND NOT is_paused AND NOT is_stale))
    )
  ),
  waiting AS (
    -- The events `e` of each row of `source`. It ends in its WHERE clause.
    SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) NO_MERGE(source) */ e.timestamp AS instant
    FROM source
    -- Joined by a range, for the reason given in `scans.asset_events`.
    STRAIGHT_JOIN asset_event AS e ON e.asset_id >= source.asset_id AND e.asset_id <= source.asset_id
    WHERE e.timestamp > v_lower_bound
      AND (source.is_whole = 1 OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        LIMIT 1
      ) IS NOT NULL))
      AND (
        SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
        FROM (SELECT NULL AS partition_key) AS earlier_release
      ) IS NULL
      AND NOT (p_unconsumed AND ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL))
      AND NOT (e.id IN (
        SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
          SELECT listed.id FROM JSON_TABLE(v_spared, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS members (id)
      ))
    LIMIT p_most_events
  )
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) AS events, DATE_FORMAT(MIN(instant), '%Y-%m-%dT%H:%i:%s.%fZ') AS oldest FROM waiting;
END$$
DELIMITER ;
