-- Made from sql/mysql/capped.sql by "npm run migrations". Never edit it.

DELIMITER $$
DROP PROCEDURE IF EXISTS asset_link_capped$$
-- Links a run to the oldest p_max_events of the events that the window rule, or with p_unconsumed that rule,
-- has for it. If any are left it moves run_after back and keeps the Dag queued. Airflow 3.0 to 3.3.
-- The caller clears the queue, unless the result says that there are more.
CREATE PROCEDURE IF NOT EXISTS asset_link_capped(
  p_dag_run_id BIGINT, p_max_events BIGINT, p_backlog BOOLEAN, p_unconsumed BOOLEAN, p_lookback_seconds BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  -- Airflow's ids may have any collation. A variable would impose its own and lose the index, but
  -- the result of JSON_UNQUOTE takes on that of the column that it meets.
  DECLARE v_quoted_dag_id TEXT CHARACTER SET utf8mb4;
  DECLARE v_run_after DATETIME(6);
  DECLARE v_found BOOLEAN;
  DECLARE v_message VARCHAR(128) CHARACTER SET utf8mb4;
  DECLARE v_count INTEGER;
  DECLARE v_recorded_since, v_lower_bound, v_upper_bound, v_passed, v_farthest, v_horizon, v_queued_at DATETIME(6);
  DECLARE v_has_run, v_is_behind, v_has_teams BOOLEAN DEFAULT FALSE;
  DECLARE v_and_one_more BIGINT;
  DECLARE v_spared, v_allowed, v_lockable JSON DEFAULT JSON_ARRAY();

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_max_events IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: max_events must be an integer';
  END IF;
  IF p_max_events NOT BETWEEN 1 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: max_events must be from 1 to 2147483647';
  END IF;
  -- BOOLEAN is TINYINT.
  IF p_backlog IS NULL OR p_backlog NOT IN (0, 1) THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: backlog must be true or false';
  END IF;
  -- BOOLEAN is TINYINT.
  IF p_unconsumed IS NULL OR p_unconsumed NOT IN (0, 1) THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: unconsumed must be true or false';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002,
      MESSAGE_TEXT = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  -- Every column that the rule reads is still there in 3.4, so only this stops it giving a wrong answer.
  -- Asking information_schema would cost more than a small link does.
  BEGIN
    DECLARE v_present BOOLEAN DEFAULT FALSE;
    DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
    SELECT COUNT(asset_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
    IF v_present <> TRUE THEN
      SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003,
        MESSAGE_TEXT = 'AL003: the capped rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
    END IF;
  END;
  -- Asking information_schema would cost more than a small link does.
  BEGIN
    DECLARE v_present BOOLEAN DEFAULT FALSE;
    DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
    SELECT COUNT(asset_event_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
    IF v_present <> FALSE THEN
      SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003,
        MESSAGE_TEXT = 'AL003: the capped rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
    END IF;
  END;
  -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
  -- sign of a transaction that a procedure can see.
  BEGIN
    DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
      SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
    SAVEPOINT asset_link_probe;
    RELEASE SAVEPOINT asset_link_probe;
  END;

  -- The Dag before the run, as the scheduler does.
  SELECT COUNT(*) INTO v_found FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) FOR UPDATE;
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
  SET v_message = CONCAT('AL004: ', (
    SELECT (
      SELECT COALESCE(
        -- Why the dag_run row `run` cannot take this rule, or NULL.
        COALESCE(
          -- Why the dag_run row `run` cannot take this rule, or NULL.
          CASE
            WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
            WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
          END,
          -- A rule with no lower bound of its own would give such a run the next run's events.
          CASE
            WHEN run.start_date IS NOT NULL
              AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
            THEN 'the run started with no events, and would take those of the next run'
          END
        ),
        CASE WHEN CASE
          WHEN ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = run.dag_id)
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) THEN 'partitioned'
          WHEN ((
            SELECT (SELECT timetable_asset_gated FROM dag AS later WHERE later.dag_id = run.dag_id)
            FROM (SELECT FALSE AS timetable_asset_gated) AS earlier_release
          ) IS TRUE) THEN 'asset_gated'
          WHEN (SELECT JSON_CONTAINS_PATH(asset_expression, 'one', '$**.all[1]') FROM dag AS asked WHERE asked.dag_id = run.dag_id) THEN 'and_condition'
        END IS NOT NULL THEN 'the Dag cannot be capped; asset_link_cap says why' END
      )
      FROM dag_run AS run
      WHERE run.id = p_dag_run_id
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  ));
  IF v_message IS NOT NULL THEN
    SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
  END IF;
  -- A locking read: a snapshot could miss the links of the caller that held the run before us.
  SELECT COUNT(*) INTO v_count FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id FOR SHARE;
  IF v_count > 0 THEN
    SELECT 0 AS linked, v_count AS consumed, EXISTS (
      SELECT 1
      FROM asset_dag_run_queue
      WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) AND created_at > (SELECT run_after FROM dag_run WHERE id = p_dag_run_id)
    ) AS more;
    LEAVE routine;
  END IF;

  -- Leaves the variables as they are for an account that may not read the record.
  BEGIN
    DECLARE CONTINUE HANDLER FOR 1142, 1146 BEGIN END; -- Not granted, no such table.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ (SELECT complete_since FROM asset_link_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) ORDER BY made_at LIMIT 1)
    INTO v_recorded_since;
  END;
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, passed, has_run, is_behind, farthest
  INTO v_lower_bound, v_passed, v_has_run, v_is_behind, v_farthest
  FROM (
    -- The rule's own lower bound, where the previous run ended, and how far this one may go. It may pass the queue's
    -- time, which stays at a burst's first event, unless a late queue row has put it behind another run.
    SELECT
      lower_bound,
      CASE WHEN previous_run > lower_bound THEN previous_run ELSE lower_bound END AS passed,
      previous_run IS NOT NULL AS has_run,
      is_behind,
      CASE WHEN is_behind AND NOT p_unconsumed THEN v_run_after ELSE TIMESTAMP '2038-01-19 03:14:07.999999' END AS farthest
    FROM (
      SELECT
        CASE WHEN p_unconsumed
          THEN (SELECT lower_bound FROM (SELECT
            CASE
              WHEN NOT p_backlog AND schedule_made > earliest THEN (
                SELECT CASE WHEN MIN(since) > earliest THEN MIN(since) ELSE earliest END
                FROM (
                  -- Times at which the Dag was already scheduled on assets. Its schedule rows alone would not do:
                  -- Airflow deletes them while the Dag's file is broken or missing, and makes them anew.
                  SELECT known.schedule_made AS since
                  UNION ALL
                  SELECT v_recorded_since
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
                      WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
                    )
                    -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
                    ELSE (
                      SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
                      FROM dag_run
                      WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
                      ORDER BY run_after DESC
                      LIMIT 1
                    )
                  END - INTERVAL p_lookback_seconds SECOND AS bound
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
          ) AS known) AS bounds)
          ELSE (SELECT lower_bound FROM (SELECT
            -- The first-run floor is Airflow 3.3.1's. It counts direct references only, and a previous run
            -- replaces it even when that run is the older of the two.
            COALESCE(
              -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
              -- (dag_id, run_after).
              CASE
                WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1000) IS NULL
                -- A Dag with few runs: read them all.
                THEN (
                  SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
                  FROM dag_run
                  WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
                )
                -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
                ELSE (
                  SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
                  FROM dag_run
                  WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
                  ORDER BY run_after DESC
                  LIMIT 1
                )
              END,
              CASE WHEN NOT p_backlog THEN
                (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
              END,
              -- The least TIMESTAMP. In strict mode, comparing the column with anything earlier fails an INSERT.
              TIMESTAMP '1970-01-01 00:00:01.000000'
            ) AS lower_bound,
            -- Airflow sets run_after to the end of the window.
            v_run_after AS upper_bound) AS bounds)
        END AS lower_bound,
        -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
        -- (dag_id, run_after).
        CASE
          WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1000) IS NULL
          -- A Dag with few runs: read them all.
          THEN (
            SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
            FROM dag_run
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
          )
          -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
          ELSE (
            SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
            FROM dag_run
            WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND run_type = 'asset_triggered' AND run_after < v_run_after
            ORDER BY run_after DESC
            LIMIT 1
          )
        END AS previous_run,
        -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
        -- (dag_id, run_after).
        CASE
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
        END > v_run_after AS is_behind
      LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
    ) AS ruled
  ) AS reach;
  IF p_unconsumed THEN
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
  END IF;

  -- Asset by asset, since in a subquery MySQL would read each from its first event.
  BEGIN
    DECLARE v_asset_id BIGINT;
    DECLARE v_is_whole BOOLEAN;
    DECLARE sources CURSOR FOR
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
        WHERE p_unconsumed OR route = 'direct') AS whole
        UNION ALL
        SELECT resolved.asset_id, 0
        FROM dag_schedule_asset_alias_reference AS by_alias
        JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
        WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      ) AS ways
      GROUP BY asset_id;
    DECLARE EXIT HANDLER FOR NOT FOUND CLOSE sources;

    SET v_horizon = v_farthest;
    OPEN sources;
    LOOP
      FETCH sources INTO v_asset_id, v_is_whole;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ LEAST(v_horizon, COALESCE((
        -- The time at which one asset alone has more waiting events than a run takes. No later event need be read.
        SELECT timestamp
        FROM asset_event AS e
        WHERE e.asset_id = v_asset_id AND e.timestamp > v_passed
          AND (v_is_whole = 1 OR ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            LIMIT 1
          ) IS NOT NULL))
          AND NOT ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL) AND NOT (e.id IN (
            SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
              SELECT listed.id FROM JSON_TABLE(v_spared, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
            ) AS members (id)
          ))
        ORDER BY e.timestamp
        LIMIT 1 OFFSET p_max_events
      ), v_horizon))
      INTO v_horizon;
    END LOOP;
  END;

  SET v_and_one_more = p_max_events + 1;
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, upper_bound, run_after, queued_at
  INTO v_lower_bound, v_upper_bound, v_run_after, v_queued_at
  FROM (
    -- The bounds of the events to link, the run's run_after, and if any are left the time for the queue.
    SELECT
      CASE WHEN oldest IS NULL OR (
        EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
      ) THEN v_lower_bound ELSE oldest - INTERVAL 1 MICROSECOND END AS lower_bound,
      CASE
        WHEN is_cut THEN cut
        WHEN p_unconsumed THEN CASE WHEN latest > v_passed THEN latest ELSE v_passed END
        ELSE window_end
      END AS upper_bound,
      CASE WHEN is_cut THEN cut WHEN p_unconsumed THEN v_run_after ELSE window_end END AS run_after,
      CASE
        WHEN is_cut IS NOT TRUE THEN NULL
        -- The next run starts from the last one before the queue's time, which must not lie beyond the rest.
        WHEN v_is_behind THEN cut + INTERVAL 1 MICROSECOND
        WHEN newest > latest THEN newest
        ELSE latest
      END AS queued_at
    FROM (
      SELECT
        oldest, latest, cut, newest,
        is_over AND (latest > cut OR newest > cut) AS is_cut,
        -- Events that came while the Dag stayed queued made no queue row of their own, so the last run takes them too.
        CASE WHEN (is_over OR is_draining) AND latest > v_run_after THEN latest ELSE v_run_after END AS window_end
      FROM (
        SELECT
          COUNT(*) > p_max_events AS is_over,
          MIN(timestamp) AS oldest,
          MAX(timestamp) AS latest,
          -- A window cannot part equal timestamps. Those at the cap wait, unless they are all there is.
          COALESCE(MAX(CASE WHEN timestamp < last_read THEN timestamp END), MAX(timestamp)) AS cut,
          -- The time of the newest event that may be the Dag's.
          (
            SELECT CASE WHEN MAX(instant) > v_farthest THEN v_farthest ELSE MAX(instant) END
            FROM (
              SELECT (
                SELECT timestamp FROM asset_event WHERE asset_id = source.asset_id
                ORDER BY asset_id DESC, timestamp DESC -- Without the first, MySQL sorts them all.
                LIMIT 1
              ) AS instant
              FROM (SELECT asset_id, MAX(is_whole) AS is_whole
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
                WHERE p_unconsumed OR route = 'direct') AS whole
                UNION ALL
                SELECT resolved.asset_id, 0
                FROM dag_schedule_asset_alias_reference AS by_alias
                JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
                WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              ) AS ways
              GROUP BY asset_id) AS source
            ) AS newest_of_each
          ) AS newest,
          v_has_run AND ((
            SELECT 1
            FROM (SELECT asset_id, MAX(is_whole) AS is_whole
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
              WHERE p_unconsumed OR route = 'direct') AS whole
              UNION ALL
              SELECT resolved.asset_id, 0
              FROM dag_schedule_asset_alias_reference AS by_alias
              JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
              WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            ) AS ways
            GROUP BY asset_id) AS source
            WHERE (SELECT 1 FROM asset_event WHERE asset_id = source.asset_id AND timestamp = v_run_after LIMIT 1) = 1
            LIMIT 1
          ) IS NOT NULL) AS is_draining
        FROM (
          SELECT timestamp, MAX(timestamp) OVER () AS last_read
          FROM (
            SELECT timestamp
            FROM (
              -- Those of `visible` that no run of the Dag has, less those that the query `spared` takes from the record.
              WITH visible AS (
                -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
                -- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
                -- (id, timestamp) of the events of `assets` between the bounds.
                SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                FROM (
                  SELECT /*+ NO_DERIVED_CONDITION_PUSHDOWN() */ DISTINCT asset_id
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
                  WHERE p_unconsumed OR route = 'direct'
                ) AS wanted
                -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                -- for each asset, and that range takes in the bounds.
                STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon
                UNION ALL
                SELECT e.id, e.timestamp
                FROM (
                  -- Ids of the events that came through one of the Dag's aliases, from `span`'s first_id to its last_id.
                  SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
                  FROM (
                    -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
                    SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
                    FROM (
                      -- The ids between which to read the Dag's aliases, which have no index on time. The ids that any
                      -- events have between the bounds say where to look, unless reading the aliases whole is cheaper.
                      WITH glance AS (
                        SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) = 50000 AS cut_short
                        FROM (
                          -- Ids of any asset's events between the bounds. Nothing is read unless `if`.
                          -- MySQL steps from asset to asset by itself, so it needs no recursive query.
                          SELECT /*+ NO_MERGE(skipping) NO_DERIVED_CONDITION_PUSHDOWN(skipping) */ skipping.id
                          FROM (
                            -- A skip scan works on a lone table only, so this is kept apart from the query around it.
                            SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id
                            FROM asset_event AS e
                            WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon
                            LIMIT 50000
                          ) AS skipping
                          WHERE ((
                            SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                            FROM dag_schedule_asset_alias_reference AS reference
                            STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                            WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                            LIMIT 1 OFFSET 200
                          ) IS NOT NULL)
                        ) AS bounded
                      ),
                      whole_window AS (
                        SELECT MIN(id) AS first_id, MAX(id) AS last_id
                        FROM (
                          -- Ids of any asset's events between the bounds. Nothing is read unless `if`.
                          -- MySQL steps from asset to asset by itself, so it needs no recursive query.
                          SELECT /*+ NO_MERGE(skipping) NO_DERIVED_CONDITION_PUSHDOWN(skipping) */ skipping.id
                          FROM (
                            -- A skip scan works on a lone table only, so this is kept apart from the query around it.
                            SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id
                            FROM asset_event AS e
                            WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon
                            LIMIT 9223372036854775807
                          ) AS skipping
                          WHERE (SELECT CASE WHEN cut_short THEN ((
                            SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                            FROM dag_schedule_asset_alias_reference AS reference
                            STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                            WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                            LIMIT 1 OFFSET 20000
                          ) IS NOT NULL) END FROM glance)
                        ) AS bounded
                      )
                      SELECT
                        COALESCE(CASE WHEN cut_short THEN whole_window.first_id ELSE glance.first_id END, 0) AS first_id,
                        CASE
                          WHEN cut_short THEN COALESCE(whole_window.last_id, 9223372036854775807)
                          WHEN glance.last_id IS NOT NULL THEN glance.last_id
                          WHEN NOT ((
                            SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                            FROM dag_schedule_asset_alias_reference AS reference
                            STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                            WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                            LIMIT 1 OFFSET 200
                          ) IS NOT NULL) THEN 9223372036854775807
                        END AS last_id
                      FROM glance CROSS JOIN whole_window
                    ) AS span
                    STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
                    STRAIGHT_JOIN asset_alias_asset_event AS emitted
                      ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
                    WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
                  ) AS reached
                ) AS wanted
                -- Joins the event `e` by its key, and never the other way round.
                STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
                WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon
                  AND e.asset_id NOT IN (
                    SELECT /*+ NO_DERIVED_CONDITION_PUSHDOWN() */ DISTINCT asset_id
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
                    WHERE p_unconsumed OR route = 'direct'
                  )
              )
              SELECT visible.id, visible.timestamp
              FROM visible
              WHERE NOT CASE
                WHEN CASE INTERVAL((
                  (SELECT COUNT(*) FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                  FROM (
                    -- The assets in the Dag's schedule.
                    SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  ) AS wanted
                  -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                  -- for each asset, and that range takes in the bounds.
                  STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                  WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon) AS asked) + 17 * (
                    SELECT COUNT(*)
                    FROM (
                      SELECT 1 AS one
                      FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                      FROM (
                        -- The assets in the Dag's schedule.
                        SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                      ) AS wanted
                      -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                      -- for each asset, and that range takes in the bounds.
                      STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                      WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon) AS asked
                      STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = asked.id
                      WHERE asked.id % 17 = 0
                      LIMIT 1200
                    ) AS sampled
                  )
                ), 200, 2000, 20000)
                  WHEN 0 THEN FALSE
                  WHEN 1 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 150) IS NULL
                  WHEN 2 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1500) IS NULL
                  ELSE (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 15000) IS NULL
                END AND visible.id >= (SELECT MIN(asked.id) FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                FROM (
                  -- The assets in the Dag's schedule.
                  SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                ) AS wanted
                -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                -- for each asset, and that range takes in the bounds.
                STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon) AS asked)
                THEN (visible.id IN (
                  SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                    -- Ids of the events, from `first_id` on, that the Dag's runs have.
                    SELECT /*+ INDEX(link `PRIMARY`) NO_BNL(link) */ link.event_id
                    FROM dag_run AS consumer
                    -- Joined by a range, for the reason given in `asset_events`.
                    STRAIGHT_JOIN dagrun_asset_event AS link ON link.dag_run_id >= consumer.id AND link.dag_run_id <= consumer.id
                    WHERE consumer.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND link.event_id >= (SELECT MIN(asked.id) FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                    FROM (
                      -- The assets in the Dag's schedule.
                      SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                    ) AS wanted
                    -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                    -- for each asset, and that range takes in the bounds.
                    STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                    WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_horizon) AS asked)
                  ) AS members (id)
                ))
                ELSE ((
                  SELECT 1
                  FROM dagrun_asset_event AS link
                  WHERE link.event_id = visible.id
                    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
                  ORDER BY link.event_id
                  LIMIT 1
                ) IS NOT NULL)
              END
                AND NOT (visible.id IN (
                  SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                    SELECT listed.id FROM JSON_TABLE(v_spared, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                  ) AS members (id)
                ))
            ) AS waiting
            -- What a team filter keeps from a reference is never consumed, and must not fill every run.
            WHERE timestamp > v_passed OR (
              FALSE
              OR (SELECT asset_id FROM asset_event WHERE id = waiting.id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
              OR EXISTS (
                SELECT 1
                FROM dag_schedule_asset_alias_reference AS by_alias
                JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = by_alias.alias_id
                WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id = waiting.id
              )
            )
            ORDER BY timestamp
            LIMIT v_and_one_more
          ) AS oldest_ones
        ) AS counted
      ) AS found
      LIMIT 1 -- As in `reach`.
    ) AS judged
  ) AS ending;

  -- A CALL is not atomic, and this one writes three times.
  SAVEPOINT asset_link_capped;
  BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION
    BEGIN
      BEGIN
        DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
        ROLLBACK TO SAVEPOINT asset_link_capped;
      END;
      RESIGNAL;
    END;

    BEGIN
      DECLARE v_has_alias, v_has_reference BOOLEAN;
      SELECT
        EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)),
        (
          EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
        )
      INTO v_has_alias, v_has_reference;
      IF v_has_alias OR v_has_reference THEN
        -- A caller that may not read the teams has none: Airflow's own account must, wherever they are in use.
        IF v_has_reference THEN
          BEGIN
            DECLARE CONTINUE HANDLER FOR 1054, 1142, 1146 BEGIN END; -- No such column, not granted, no such table.
            SELECT COUNT(allow_producer_teams) = 0 AND EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1) INTO v_has_teams
            FROM dag_schedule_asset_reference
            WHERE FALSE;
          END;
        END IF;
        IF v_has_teams THEN
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(JSON_ARRAYAGG(id), JSON_ARRAY()) INTO v_allowed
          FROM (
            -- Ids of the referenced assets' events that the teams let through. It is a statement of its own,
            -- since the one that links must prepare where the teams' tables are missing.
            SELECT referenced.id
            FROM (
              -- (id, timestamp) of the events of `assets` between the bounds.
              SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
              FROM (
                -- The assets in the Dag's schedule, and those that it refers to by name or URI.
                SELECT DISTINCT asset_id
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
                ) AS subscription WHERE route = 'reference'
              ) AS wanted
              -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
              -- for each asset, and that range takes in the bounds.
              STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
              WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
            ) AS referenced
            WHERE (
              SELECT CASE
                WHEN ours.team_name = theirs.team_name THEN TRUE
                WHEN ours.team_name IS NULL THEN outlet.allow_global_consumers IS NOT FALSE
                WHEN CAST(outlet.allow_consumer_teams AS CHAR) <> 'null'
                  AND NOT JSON_CONTAINS(outlet.allow_consumer_teams, JSON_QUOTE(ours.team_name)) THEN FALSE
                WHEN theirs.team_name IS NULL THEN welcome.allow_global_producers IS NOT FALSE
                ELSE JSON_CONTAINS(welcome.allow_producer_teams, JSON_QUOTE(theirs.team_name)) IS TRUE
              END
              FROM asset_event AS sent
              JOIN dag AS sender ON sender.dag_id = sent.source_dag_id
              CROSS JOIN dag AS receiver
              LEFT JOIN dag_bundle_team AS theirs ON theirs.dag_bundle_name = sender.bundle_name
              LEFT JOIN dag_bundle_team AS ours ON ours.dag_bundle_name = receiver.bundle_name
              LEFT JOIN task_outlet_asset_reference AS outlet
                ON outlet.asset_id = sent.asset_id AND outlet.dag_id = sent.source_dag_id AND outlet.task_id = sent.source_task_id
              LEFT JOIN dag_schedule_asset_reference AS welcome
                ON welcome.asset_id = sent.asset_id AND welcome.dag_id = receiver.dag_id
              WHERE sent.id = referenced.id AND receiver.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            )
          ) AS allowed;
        END IF;

        -- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
        INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
        SELECT p_dag_run_id, selected.id
        FROM (
          -- `is_allowed` is a condition on `offered.id`.
          SELECT offered.id, offered.timestamp
          FROM (
            -- Those of `visible` that no run of the Dag has, less those that the query `spared` takes from the record.
            WITH visible AS (
              -- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
              -- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
              -- (id, timestamp) of the events of `assets` between the bounds.
              SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
              FROM (
                SELECT /*+ NO_DERIVED_CONDITION_PUSHDOWN() */ DISTINCT asset_id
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
                WHERE p_unconsumed OR route = 'direct'
              ) AS wanted
              -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
              -- for each asset, and that range takes in the bounds.
              STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
              WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
              UNION ALL
              SELECT e.id, e.timestamp
              FROM (
                -- Ids of the events that came through one of the Dag's aliases, from `span`'s first_id to its last_id.
                SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
                FROM (
                  -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
                  SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
                  FROM (
                    -- The ids between which to read the Dag's aliases, which have no index on time. The ids that any
                    -- events have between the bounds say where to look, unless reading the aliases whole is cheaper.
                    WITH glance AS (
                      SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) = 50000 AS cut_short
                      FROM (
                        -- Ids of any asset's events between the bounds. Nothing is read unless `if`.
                        -- MySQL steps from asset to asset by itself, so it needs no recursive query.
                        SELECT /*+ NO_MERGE(skipping) NO_DERIVED_CONDITION_PUSHDOWN(skipping) */ skipping.id
                        FROM (
                          -- A skip scan works on a lone table only, so this is kept apart from the query around it.
                          SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id
                          FROM asset_event AS e
                          WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
                          LIMIT 50000
                        ) AS skipping
                        WHERE ((
                          SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                          FROM dag_schedule_asset_alias_reference AS reference
                          STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                          WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                          LIMIT 1 OFFSET 200
                        ) IS NOT NULL)
                      ) AS bounded
                    ),
                    whole_window AS (
                      SELECT MIN(id) AS first_id, MAX(id) AS last_id
                      FROM (
                        -- Ids of any asset's events between the bounds. Nothing is read unless `if`.
                        -- MySQL steps from asset to asset by itself, so it needs no recursive query.
                        SELECT /*+ NO_MERGE(skipping) NO_DERIVED_CONDITION_PUSHDOWN(skipping) */ skipping.id
                        FROM (
                          -- A skip scan works on a lone table only, so this is kept apart from the query around it.
                          SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id
                          FROM asset_event AS e
                          WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
                          LIMIT 9223372036854775807
                        ) AS skipping
                        WHERE (SELECT CASE WHEN cut_short THEN ((
                          SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                          FROM dag_schedule_asset_alias_reference AS reference
                          STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                          WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                          LIMIT 1 OFFSET 20000
                        ) IS NOT NULL) END FROM glance)
                      ) AS bounded
                    )
                    SELECT
                      COALESCE(CASE WHEN cut_short THEN whole_window.first_id ELSE glance.first_id END, 0) AS first_id,
                      CASE
                        WHEN cut_short THEN COALESCE(whole_window.last_id, 9223372036854775807)
                        WHEN glance.last_id IS NOT NULL THEN glance.last_id
                        WHEN NOT ((
                          SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
                          FROM dag_schedule_asset_alias_reference AS reference
                          STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                          WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                          LIMIT 1 OFFSET 200
                        ) IS NOT NULL) THEN 9223372036854775807
                      END AS last_id
                    FROM glance CROSS JOIN whole_window
                  ) AS span
                  STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
                  STRAIGHT_JOIN asset_alias_asset_event AS emitted
                    ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
                  WHERE reference.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id BETWEEN span.first_id AND span.last_id
                ) AS reached
              ) AS wanted
              -- Joins the event `e` by its key, and never the other way round.
              STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
              WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
                AND e.asset_id NOT IN (
                  SELECT /*+ NO_DERIVED_CONDITION_PUSHDOWN() */ DISTINCT asset_id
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
                  WHERE p_unconsumed OR route = 'direct'
                )
            )
            SELECT visible.id, visible.timestamp
            FROM visible
            WHERE NOT CASE
              WHEN CASE INTERVAL((
                (SELECT COUNT(*) FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                FROM (
                  -- The assets in the Dag's schedule.
                  SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                ) AS wanted
                -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                -- for each asset, and that range takes in the bounds.
                STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound) AS asked) + 17 * (
                  SELECT COUNT(*)
                  FROM (
                    SELECT 1 AS one
                    FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                    FROM (
                      -- The assets in the Dag's schedule.
                      SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                    ) AS wanted
                    -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                    -- for each asset, and that range takes in the bounds.
                    STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                    WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound) AS asked
                    STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = asked.id
                    WHERE asked.id % 17 = 0
                    LIMIT 1200
                  ) AS sampled
                )
              ), 200, 2000, 20000)
                WHEN 0 THEN FALSE
                WHEN 1 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 150) IS NULL
                WHEN 2 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1500) IS NULL
                ELSE (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 15000) IS NULL
              END AND visible.id >= (SELECT MIN(asked.id) FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
              FROM (
                -- The assets in the Dag's schedule.
                SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              ) AS wanted
              -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
              -- for each asset, and that range takes in the bounds.
              STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
              WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound) AS asked)
              THEN (visible.id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  -- Ids of the events, from `first_id` on, that the Dag's runs have.
                  SELECT /*+ INDEX(link `PRIMARY`) NO_BNL(link) */ link.event_id
                  FROM dag_run AS consumer
                  -- Joined by a range, for the reason given in `asset_events`.
                  STRAIGHT_JOIN dagrun_asset_event AS link ON link.dag_run_id >= consumer.id AND link.dag_run_id <= consumer.id
                  WHERE consumer.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND link.event_id >= (SELECT MIN(asked.id) FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                  FROM (
                    -- The assets in the Dag's schedule.
                    SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  ) AS wanted
                  -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                  -- for each asset, and that range takes in the bounds.
                  STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                  WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound) AS asked)
                ) AS members (id)
              ))
              ELSE ((
                SELECT 1
                FROM dagrun_asset_event AS link
                WHERE link.event_id = visible.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL)
            END
              AND NOT (visible.id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT listed.id FROM JSON_TABLE(v_spared, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                ) AS members (id)
              ))
          ) AS offered
          WHERE (
            NOT v_has_teams OR (offered.id IN (
              SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                SELECT listed.id FROM JSON_TABLE(v_allowed, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
              ) AS members (id)
            ))
            OR (SELECT asset_id FROM asset_event WHERE id = offered.id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
            OR EXISTS (
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = by_alias.alias_id
              WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND emitted.event_id = offered.id
            )
          )
        ) AS selected;
        SET v_count = ROW_COUNT();
      ELSE
        -- MySQL plans each statement afresh, and runs a subquery once for each mention. So the usual Dag, with
        -- only assets in its schedule, gets short statements that read its lookback twice.
        BEGIN
          DECLARE v_events, v_first_id BIGINT;
          DECLARE v_by_runs BOOLEAN;
          SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), MIN(id) INTO v_events, v_first_id
          FROM (
            -- (id, timestamp) of the events of `assets` between the bounds.
            SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
            FROM (
              -- The assets in the Dag's schedule.
              SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
            ) AS wanted
            -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
            -- for each asset, and that range takes in the bounds.
            STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
            WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
          ) AS visible;
          SELECT CASE INTERVAL(v_events, 200, 2000, 20000)
            WHEN 0 THEN FALSE
            WHEN 1 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 150) IS NULL
            WHEN 2 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1500) IS NULL
            ELSE (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 15000) IS NULL
          END INTO v_by_runs;
          IF NOT v_by_runs THEN
            SELECT /*+ SET_VAR(time_zone = '+00:00') */ CASE INTERVAL((
              (SELECT COUNT(*) FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
              FROM (
                -- The assets in the Dag's schedule.
                SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              ) AS wanted
              -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
              -- for each asset, and that range takes in the bounds.
              STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
              WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound) AS asked) + 17 * (
                SELECT COUNT(*)
                FROM (
                  SELECT 1 AS one
                  FROM (SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
                  FROM (
                    -- The assets in the Dag's schedule.
                    SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                  ) AS wanted
                  -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
                  -- for each asset, and that range takes in the bounds.
                  STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
                  WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound) AS asked
                  STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = asked.id
                  WHERE asked.id % 17 = 0
                  LIMIT 1200
                ) AS sampled
              )
            ), 200, 2000, 20000)
              WHEN 0 THEN FALSE
              WHEN 1 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 150) IS NULL
              WHEN 2 THEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 1500) IS NULL
              ELSE (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) LIMIT 1 OFFSET 15000) IS NULL
            END
            INTO v_by_runs;
          END IF;

          -- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
          INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
          SELECT p_dag_run_id, selected.id
          FROM (
            -- Those of `visible` that no run of the Dag has, less those that the query `spared` takes from the record.
            WITH visible AS (
              -- (id, timestamp) of the events of `assets` between the bounds.
              SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
              FROM (
                -- The assets in the Dag's schedule.
                SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)
              ) AS wanted
              -- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
              -- for each asset, and that range takes in the bounds.
              STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
              WHERE e.timestamp > v_lower_bound AND e.timestamp <= v_upper_bound
            )
            SELECT visible.id, visible.timestamp
            FROM visible
            WHERE NOT CASE
              WHEN v_by_runs AND visible.id >= v_first_id
              THEN (visible.id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  -- Ids of the events, from `first_id` on, that the Dag's runs have.
                  SELECT /*+ INDEX(link `PRIMARY`) NO_BNL(link) */ link.event_id
                  FROM dag_run AS consumer
                  -- Joined by a range, for the reason given in `asset_events`.
                  STRAIGHT_JOIN dagrun_asset_event AS link ON link.dag_run_id >= consumer.id AND link.dag_run_id <= consumer.id
                  WHERE consumer.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND link.event_id >= v_first_id
                ) AS members (id)
              ))
              ELSE ((
                SELECT 1
                FROM dagrun_asset_event AS link
                WHERE link.event_id = visible.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(v_quoted_dag_id)
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL)
            END
              AND NOT (visible.id IN (
                SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                  SELECT listed.id FROM JSON_TABLE(v_spared, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                ) AS members (id)
              ))
          ) AS selected;
          SET v_count = ROW_COUNT();
        END;
      END IF;
    END;

    UPDATE /*+ SET_VAR(time_zone = '+00:00') */ dag_run SET run_after = v_run_after WHERE id = p_dag_run_id;
    IF v_queued_at IS NOT NULL THEN
      -- UPDATE cannot skip locked rows.
      SELECT JSON_ARRAYAGG(asset_id) INTO v_lockable
      FROM asset_dag_run_queue
      WHERE target_dag_id = JSON_UNQUOTE(v_quoted_dag_id)
      FOR UPDATE SKIP LOCKED;
      UPDATE /*+ SET_VAR(time_zone = '+00:00') INDEX(queued `PRIMARY`) */
        JSON_TABLE(v_lockable, '$[*]' COLUMNS (asset_id BIGINT PATH '$')) AS lockable
        STRAIGHT_JOIN asset_dag_run_queue AS queued ON queued.asset_id = lockable.asset_id
      SET queued.created_at = v_queued_at
      WHERE queued.target_dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND queued.created_at < v_queued_at;
    END IF;
  END;
  RELEASE SAVEPOINT asset_link_capped;

  SELECT /*+ SET_VAR(time_zone = '+00:00') */ v_count AS linked, v_count AS consumed,
    -- Whether the caller must leave the Dag's queue alone.
    EXISTS (
      SELECT 1
      FROM asset_dag_run_queue
      WHERE target_dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) AND created_at > (SELECT run_after FROM dag_run WHERE id = p_dag_run_id)
    ) AS more;
END$$
DELIMITER ;
