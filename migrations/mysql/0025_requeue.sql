-- Made from sql/mysql/requeue.sql by "npm run migrations". Never edit it.

DELIMITER $$
DROP PROCEDURE IF EXISTS asset_link_requeue$$
-- Puts an event that the Dag has not consumed back in Airflow's queue, if a run can still get it.
-- p_unconsumed and p_lookback_seconds say how the schedulers link; from 3.4 they play no part.
CREATE PROCEDURE IF NOT EXISTS asset_link_requeue(
  p_dag_id TEXT CHARACTER SET utf8mb4, p_event_id BIGINT, p_unconsumed BOOLEAN, p_lookback_seconds BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_found, v_queue_names_events BOOLEAN DEFAULT FALSE;
  DECLARE v_on_record VARCHAR(16) CHARACTER SET utf8mb4;

  IF p_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_id must be text';
  END IF;
  IF p_event_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: event_id must be an integer';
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
  -- Asking information_schema would cost more than a small link does.
  BEGIN
    DECLARE v_present BOOLEAN DEFAULT FALSE;
    DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
    SELECT COUNT(asset_id) = 0 INTO v_present FROM asset_dag_run_queue WHERE FALSE;
    IF v_present <> TRUE THEN
      SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003,
        MESSAGE_TEXT = 'AL003: requeue needs Airflow 3';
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

  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
  SELECT COUNT(*) INTO v_found
  FROM dag
  WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND EXISTS (SELECT 1 FROM asset_event WHERE id = p_event_id)
  FOR SHARE;
  IF NOT v_found THEN
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = 'AL001: no such Dag, or no such asset event';
  END IF;

  -- Leaves the variables as they are for an account that may not read the record.
  BEGIN
    DECLARE CONTINUE HANDLER FOR 1142, 1146 BEGIN END; -- Not granted, no such table.
    -- What the record says of the event: that it is spared, or that the Dag has had an earlier one of its asset; or NULL.
    WITH spared AS (
      -- Ids of the events that need no run of the Dag, whatever its links say.
      SELECT id FROM (SELECT dag_id, id FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
      FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))) AS dags
      -- A join that reads its left side first, where that can be asked for.
      STRAIGHT_JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.last_event_at >= (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND noted.first_event_at <= (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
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
            CASE WHEN first_at < (SELECT timestamp FROM asset_event WHERE id = p_event_id) THEN (SELECT timestamp FROM asset_event WHERE id = p_event_id) ELSE first_at END AS since,
            CASE WHEN last_at > (SELECT timestamp FROM asset_event WHERE id = p_event_id) THEN (SELECT timestamp FROM asset_event WHERE id = p_event_id) ELSE last_at END AS until
          FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))) AS dags
          -- A join that reads its left side first, where that can be asked for.
          STRAIGHT_JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
          WHERE last_at >= (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND first_at <= (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND times = 1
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
      FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))) AS dags
      -- A join that reads its left side first, where that can be asked for.
      STRAIGHT_JOIN asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
      WHERE event_at BETWEEN (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND (SELECT timestamp FROM asset_event WHERE id = p_event_id) AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) AS dismissed
    ),
    first_events AS (
      -- For each asset, among others, the time of the first event that Airflow may have no link left of.
      SELECT dag_id, id, asset_id, timestamp FROM (SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
      FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))) AS dags
      -- A join that reads its left side first, where that can be asked for.
      STRAIGHT_JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND ((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE
      -- Joins a row `listed` for each of those ids, which is `listed.value`.
      CROSS JOIN JSON_TABLE(noted.event_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
      -- Joins the event `e` by its key, and never the other way round.
      STRAIGHT_JOIN asset_event AS e ON e.id = listed.value
      WHERE e.timestamp <= noted.last_event_at) AS of_gone_runs
      UNION ALL
      SELECT dags.dag_id, first_id, asset_id, first_at
      FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))) AS dags
      -- A join that reads its left side first, where that can be asked for.
      STRAIGHT_JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
    )
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ CASE
      WHEN EXISTS (SELECT 1 FROM spared WHERE id = p_event_id) THEN 'spared'
      WHEN EXISTS (
        SELECT 1 FROM first_events
        WHERE asset_id = (SELECT asset_id FROM asset_event WHERE id = p_event_id) AND timestamp < (SELECT timestamp FROM asset_event WHERE id = p_event_id)
      ) THEN 'subscribed'
    END
    INTO v_on_record;
  END;

  -- Sets the variable `into`, which starts out false, if the column is there.
  BEGIN
    DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
    SELECT COUNT(asset_event_id) = 0 INTO v_queue_names_events FROM asset_dag_run_queue WHERE FALSE;
  END;
  IF v_queue_names_events THEN
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    -- From 3.4: the event's own row, unless it is there.
    SELECT asset_id, JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AS target_dag_id, timestamp, event_id
    FROM (
      -- One row, if the event exists: the queue row that would bring it, or the refusal. Whether a 3.0
      -- scheduler takes alias events depends on the plugin, so that is left to the caller.
      SELECT
        e.asset_id,
        e.id AS event_id,
        e.timestamp,
        -- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
        -- passes over whatever is being committed. But later than the last run, or the two would overlap.
        CASE WHEN e.timestamp <= way.last_run THEN way.last_run - INTERVAL (-1) SECOND ELSE e.timestamp END AS created_at,
        way.last_run IS NULL AS is_first_run,
        way.subscribed_at,
        CASE
          WHEN v_on_record = 'spared' OR ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL) THEN 'consumed'
          WHEN way.route IS NULL THEN 'not_subscribed'
          WHEN e.timestamp <= way.subscribed_at AND v_on_record IS NULL AND NOT (
            EXISTS (
              SELECT 1 FROM asset_dag_run_queue AS queued
              WHERE queued.target_dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND queued.asset_id = e.asset_id
                AND (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) <= e.timestamp
            )
            OR (
              SELECT 1 FROM asset_event AS earlier
              WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND ((
                SELECT 1
                FROM dagrun_asset_event AS link
                WHERE link.event_id = earlier.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL)
              LIMIT 1
            ) IS NOT NULL
          ) THEN 'not_subscribed'
          ELSE CASE
            WHEN NOT way.is_partitioned AND (
              SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULL AS partition_key) AS earlier_release
            ) IS NOT NULL THEN 'partition_key'
            ELSE CASE
              WHEN way.is_partitioned THEN 'partitioned'
              WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
              WHEN TRUE THEN NULL
              WHEN FALSE THEN CASE
                WHEN e.timestamp <= way.last_run - INTERVAL 0 SECOND THEN 'beyond_lookback'
              END
              ELSE COALESCE(
                -- The routes that trigger a run but that Airflow's window takes no event from.
                CASE
                  WHEN way.route = 'reference' THEN 'reference_ignored'
                  WHEN way.route = 'alias' AND FALSE THEN 'alias_ignored'
                END,
                CASE WHEN e.timestamp <= way.last_run THEN 'window_passed' END
              )
            END
          END
        END AS refusal
      FROM asset_event AS e
      CROSS JOIN (
        SELECT
          CASE COALESCE(MIN(CASE WHEN reached.timestamp > reached.created_at THEN CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END END), MIN(CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END)) WHEN 1 THEN 'direct' WHEN 2 THEN 'alias' WHEN 3 THEN 'reference' END AS route,
          MIN(reached.created_at) AS subscribed_at,
          -- A flag that only later releases have.
          ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)))
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) AS is_partitioned,
          -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
          -- (dag_id, run_after).
          CASE
            WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) LIMIT 1 OFFSET 1000) IS NULL
            -- A Dag with few runs: read them all.
            THEN (
              SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
              FROM dag_run
              WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
            )
            -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
            ELSE (
              SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
              FROM dag_run
              WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
              ORDER BY run_after DESC
              LIMIT 1
            )
          END AS last_run
        FROM (
          -- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
          -- `which_events` one on the event `e`.
          SELECT subscription.dag_id, e.id AS event_id, e.asset_id, e.timestamp, subscription.route, subscription.created_at
          FROM (
            -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
            SELECT dag_id, asset_id, 'direct' AS route, created_at
            FROM dag_schedule_asset_reference
            WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_name.created_at
            FROM dag_schedule_asset_name_reference AS by_name
            JOIN asset ON asset.name = by_name.name
            WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_uri.created_at
            FROM dag_schedule_asset_uri_reference AS by_uri
            JOIN asset ON asset.uri = by_uri.uri
            WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
          ) AS subscription
          JOIN asset_event AS e ON e.asset_id = subscription.asset_id
          WHERE e.id = p_event_id
          UNION ALL
          SELECT dag_id, e.id, e.asset_id, e.timestamp, 'alias', reference.created_at
          FROM dag_schedule_asset_alias_reference AS reference
          JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
          JOIN asset_event AS e ON e.id = emitted.event_id
          WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND e.id = p_event_id
        ) AS reached
      ) AS way
      WHERE e.id = p_event_id
    ) AS verdict
    WHERE refusal IS NULL AND NOT (
      SELECT EXISTS (
        SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND asset_event_id = p_event_id
      )
      FROM (SELECT 0 AS asset_event_id) AS before_3_4
    )
    ON DUPLICATE KEY UPDATE asset_event_id = p_event_id;
  ELSE
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    -- Before 3.4: the row for the event's asset, unless the one that is there covers the event.
    SELECT asset_id, JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AS target_dag_id, created_at
    FROM (
      -- One row, if the event exists: the queue row that would bring it, or the refusal. Whether a 3.0
      -- scheduler takes alias events depends on the plugin, so that is left to the caller.
      SELECT
        e.asset_id,
        e.id AS event_id,
        e.timestamp,
        -- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
        -- passes over whatever is being committed. But later than the last run, or the two would overlap.
        CASE WHEN e.timestamp <= way.last_run THEN way.last_run - INTERVAL (-1) SECOND ELSE e.timestamp END AS created_at,
        way.last_run IS NULL AS is_first_run,
        way.subscribed_at,
        CASE
          WHEN v_on_record = 'spared' OR ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL) THEN 'consumed'
          WHEN way.route IS NULL THEN 'not_subscribed'
          WHEN e.timestamp <= way.subscribed_at AND v_on_record IS NULL AND NOT (
            EXISTS (
              SELECT 1 FROM asset_dag_run_queue AS queued
              WHERE queued.target_dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND queued.asset_id = e.asset_id
                AND (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) <= e.timestamp
            )
            OR (
              SELECT 1 FROM asset_event AS earlier
              WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND ((
                SELECT 1
                FROM dagrun_asset_event AS link
                WHERE link.event_id = earlier.id
                  AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
                ORDER BY link.event_id
                LIMIT 1
              ) IS NOT NULL)
              LIMIT 1
            ) IS NOT NULL
          ) THEN 'not_subscribed'
          ELSE CASE
            WHEN NOT way.is_partitioned AND (
              SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULL AS partition_key) AS earlier_release
            ) IS NOT NULL THEN 'partition_key'
            ELSE CASE
              WHEN way.is_partitioned THEN 'partitioned'
              WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
              WHEN FALSE THEN NULL
              WHEN p_unconsumed THEN CASE
                WHEN e.timestamp <= way.last_run - INTERVAL p_lookback_seconds SECOND THEN 'beyond_lookback'
              END
              ELSE COALESCE(
                -- The routes that trigger a run but that Airflow's window takes no event from.
                CASE
                  WHEN way.route = 'reference' THEN 'reference_ignored'
                  WHEN way.route = 'alias' AND FALSE THEN 'alias_ignored'
                END,
                CASE WHEN e.timestamp <= way.last_run THEN 'window_passed' END
              )
            END
          END
        END AS refusal
      FROM asset_event AS e
      CROSS JOIN (
        SELECT
          CASE COALESCE(MIN(CASE WHEN reached.timestamp > reached.created_at THEN CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END END), MIN(CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END)) WHEN 1 THEN 'direct' WHEN 2 THEN 'alias' WHEN 3 THEN 'reference' END AS route,
          MIN(reached.created_at) AS subscribed_at,
          -- A flag that only later releases have.
          ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)))
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) AS is_partitioned,
          -- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
          -- (dag_id, run_after).
          CASE
            WHEN (SELECT 1 FROM dag_run WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) LIMIT 1 OFFSET 1000) IS NULL
            -- A Dag with few runs: read them all.
            THEN (
              SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
              FROM dag_run
              WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
            )
            -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
            ELSE (
              SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
              FROM dag_run
              WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND run_type = 'asset_triggered' AND run_after < TIMESTAMP '2038-01-19 03:14:07.999999'
              ORDER BY run_after DESC
              LIMIT 1
            )
          END AS last_run
        FROM (
          -- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
          -- `which_events` one on the event `e`.
          SELECT subscription.dag_id, e.id AS event_id, e.asset_id, e.timestamp, subscription.route, subscription.created_at
          FROM (
            -- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
            SELECT dag_id, asset_id, 'direct' AS route, created_at
            FROM dag_schedule_asset_reference
            WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_name.created_at
            FROM dag_schedule_asset_name_reference AS by_name
            JOIN asset ON asset.name = by_name.name
            WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
            UNION ALL
            SELECT dag_id, asset.id, 'reference', by_uri.created_at
            FROM dag_schedule_asset_uri_reference AS by_uri
            JOIN asset ON asset.uri = by_uri.uri
            WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id))
          ) AS subscription
          JOIN asset_event AS e ON e.asset_id = subscription.asset_id
          WHERE e.id = p_event_id
          UNION ALL
          SELECT dag_id, e.id, e.asset_id, e.timestamp, 'alias', reference.created_at
          FROM dag_schedule_asset_alias_reference AS reference
          JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
          JOIN asset_event AS e ON e.id = emitted.event_id
          WHERE dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND e.id = p_event_id
        ) AS reached
      ) AS way
      WHERE e.id = p_event_id
    ) AS verdict
    WHERE refusal IS NULL AND NOT EXISTS (
      SELECT 1
      FROM asset_dag_run_queue AS queued
      WHERE queued.target_dag_id = JSON_UNQUOTE(JSON_QUOTE(p_dag_id)) AND queued.asset_id = verdict.asset_id AND (
        queued.created_at >= verdict.timestamp
        -- This row is the unconsumed rule's only sign that the Dag is older than its schedule rows.
        OR (p_unconsumed AND verdict.is_first_run AND queued.created_at < verdict.subscribed_at)
      )
    )
    ON DUPLICATE KEY UPDATE created_at = GREATEST(asset_dag_run_queue.created_at, verdict.created_at);
  END IF;
  -- An update counts as two.
  SELECT LEAST(ROW_COUNT(), 1) AS queued;
END$$
DELIMITER ;
