-- Made from sql/mysql/record.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE TABLE IF NOT EXISTS asset_link_run (
  dag_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  made_at TIMESTAMP(6) NOT NULL,
  run_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  dag_run_id BIGINT NOT NULL,
  -- From this time on, no run of the Dag was seen to be missing from the record.
  complete_since TIMESTAMP(6) NOT NULL,
  event_count INTEGER NOT NULL,
  first_event_at TIMESTAMP(6) NULL,
  last_event_at TIMESTAMP(6) NULL,
  event_ids JSON,
  PRIMARY KEY (dag_id, made_at, run_id)
)$$

CREATE TABLE IF NOT EXISTS asset_link_stretch (
  dag_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  asset_id BIGINT NOT NULL,
  times INTEGER NOT NULL,
  by_alias BOOLEAN NOT NULL,
  first_at TIMESTAMP(6) NOT NULL,
  first_id BIGINT NOT NULL,
  last_at TIMESTAMP(6) NOT NULL,
  last_id BIGINT NOT NULL,
  generation BIGINT NOT NULL,
  PRIMARY KEY (dag_id, last_at, last_id, asset_id, times, by_alias, generation)
)$$

CREATE TABLE IF NOT EXISTS asset_link_dismissal (
  dag_id VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  event_at TIMESTAMP(6) NOT NULL,
  event_id BIGINT NOT NULL,
  dismissed_at TIMESTAMP(6) NOT NULL,
  note TEXT CHARACTER SET utf8mb4,
  PRIMARY KEY (dag_id, event_at, event_id)
)$$

-- Notes a run's events in the record of deliveries, and prunes its Dag's part of the record. Call it in the
-- transaction that links the run. For an account that may not keep the record, it does nothing.
CREATE PROCEDURE IF NOT EXISTS asset_link_record(p_dag_run_id BIGINT, p_lookback_seconds BIGINT)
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
  DECLARE v_made_at, v_until DATETIME(6);

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002,
      MESSAGE_TEXT = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
  -- sign of a transaction that a procedure can see.
  BEGIN
    DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
      SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
    SAVEPOINT asset_link_probe;
    RELEASE SAVEPOINT asset_link_probe;
  END;

  BEGIN
    DECLARE CONTINUE HANDLER FOR 1142, 1146 SET v_found = FALSE; -- Not granted, no such table.
    DELETE FROM asset_link_run WHERE FALSE;
  END;
  IF NOT v_found THEN
    SELECT FALSE AS recorded;
    LEAVE routine;
  END IF;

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
      SELECT CASE
        WHEN run.run_type NOT IN ('asset_triggered', 'scheduled') THEN 'the run is neither asset-triggered nor asset-gated'
        WHEN partition_key IS NOT NULL THEN 'the run is partitioned, and the key log is its record'
      END
      FROM dag_run AS run
      WHERE run.id = p_dag_run_id
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  ));
  IF v_message IS NOT NULL THEN
    SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
  END IF;
  SELECT /*+ SET_VAR(time_zone = '+00:00') */ (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = p_dag_run_id) INTO v_made_at;

  -- A CALL is not atomic, and this one writes up to five times.
  SAVEPOINT asset_link_record;
  BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION
    BEGIN
      BEGIN
        DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
        ROLLBACK TO SAVEPOINT asset_link_record;
      END;
      RESIGNAL;
    END;

    -- The run may have been linked since.
    DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_run
    WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND made_at = v_made_at AND dag_run_id = p_dag_run_id AND event_count = 0;
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_run
      (dag_id, made_at, run_id, dag_run_id, complete_since, event_count, first_event_at, last_event_at, event_ids)
    SELECT
      run.dag_id, v_made_at, run.run_id, run.id,
      CASE
        WHEN newest.dag_run_id IS NULL OR ((
          SELECT /*+ INDEX(other idx_dag_run_dag_id) */ other.id
          FROM dag_run AS other
          WHERE other.dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND other.id < p_dag_run_id AND other.run_type = 'asset_triggered'
          ORDER BY other.dag_id DESC, other.id DESC
          LIMIT 1
        ) > newest.dag_run_id)
        THEN run.run_after
        ELSE newest.complete_since
      END,
      had.event_count, had.first_event_at, had.last_event_at, had.event_ids
    FROM dag_run AS run
    CROSS JOIN (
      SELECT
        COUNT(*) AS event_count, MIN(e.timestamp) AS first_event_at, MAX(e.timestamp) AS last_event_at,
        -- An aggregate: ids as the record keeps them.
        JSON_ARRAYAGG(e.id) AS event_ids
      FROM dagrun_asset_event AS link
      -- Joins the event `e` by its key, and never the other way round.
      STRAIGHT_JOIN asset_event AS e ON e.id = link.event_id
      WHERE link.dag_run_id = p_dag_run_id
    ) AS had
    LEFT JOIN (
      SELECT dag_run_id, complete_since, made_at FROM asset_link_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) ORDER BY made_at DESC, run_id DESC LIMIT 1
    ) AS newest ON TRUE
    WHERE run.id = p_dag_run_id AND CASE
      WHEN newest.made_at >= v_made_at THEN NOT (
        EXISTS (SELECT 1 FROM asset_link_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND made_at = v_made_at AND run_id = run.run_id)
        OR (
          EXISTS (SELECT 1 FROM asset_link_stretch WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id))
          AND NOT EXISTS (SELECT 1 FROM asset_link_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND made_at <= v_made_at)
        )
      )
      ELSE TRUE
    END;

    SELECT /*+ SET_VAR(time_zone = '+00:00') */ (
      -- The made_at up to which rows are to be folded now, or NULL. It waits for twenty or for a thousand events,
      -- so that few calls pay, and takes no further row after ten thousand events, so that none pays much.
      SELECT CASE WHEN COUNT(*) = 20 OR SUM(event_count) > 1000 THEN MAX(made_at) END
      FROM (
        SELECT made_at, event_count, SUM(event_count) OVER (ORDER BY made_at ROWS UNBOUNDED PRECEDING) AS running_count
        FROM (
          SELECT made_at, event_count
          FROM asset_link_run
          WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND made_at < v_made_at - INTERVAL (CASE WHEN p_lookback_seconds > 3600 THEN p_lookback_seconds ELSE 3600 END) SECOND
          ORDER BY made_at
          LIMIT 20
        ) AS oldest
      ) AS summed
      WHERE running_count - event_count <= 10000
    )
    INTO v_until;
    IF v_until IS NOT NULL THEN
      -- The Dag before the run, as the scheduler does.
      SELECT COUNT(*) INTO v_found FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) FOR UPDATE;
      -- All of the Dag's, anew, as the next generation. One with times = 2 is of events that it had more than once.
      INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO asset_link_stretch
        (dag_id, asset_id, times, by_alias, first_at, first_id, last_at, last_id, generation)
      WITH due AS (
        -- The events in the lists of those rows `noted` of asset_link_run. `which_dags` is a condition on dag_id.
        SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
        FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
        -- A join that reads its left side first, where that can be asked for.
        STRAIGHT_JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.made_at <= v_until
        -- Joins a row `listed` for each of those ids, which is `listed.value`.
        CROSS JOIN JSON_TABLE(noted.event_ids, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed
        -- Joins the event `e` by its key, and never the other way round.
        STRAIGHT_JOIN asset_event AS e ON e.id = listed.value
        WHERE e.timestamp <= noted.last_event_at
      ),
      span AS (
        SELECT MIN(first_event_at) AS earliest, MAX(last_event_at) AS latest
        FROM asset_link_run
        WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND made_at <= v_until
      ),
      known AS (
        -- The events of those rows `stretch`, once for each. Both ends are included.
        SELECT folded.dag_id, folded.id, folded.asset_id, folded.timestamp
        FROM (
          -- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
          SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
          FROM (
            SELECT
              dags.dag_id, asset_id, by_alias, first_at, first_id, last_at, last_id,
              CASE WHEN first_at < (SELECT earliest FROM span) THEN (SELECT earliest FROM span) ELSE first_at END AS since,
              CASE WHEN last_at > (SELECT latest FROM span) THEN (SELECT latest FROM span) ELSE last_at END AS until
            FROM (SELECT dag_id FROM dag WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS dags
            -- A join that reads its left side first, where that can be asked for.
            STRAIGHT_JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
            WHERE last_at >= (SELECT earliest FROM span) AND first_at <= (SELECT latest FROM span) AND TRUE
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
          ) IS NOT NULL))
      ),
      counted AS (
        SELECT
          id, asset_id, timestamp, COUNT(*) - SUM(is_due) AS times_before, COUNT(*) AS times_now,
          CASE
            WHEN asset_id IN (SELECT DISTINCT asset_id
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
            ) AS subscription) THEN FALSE
            ELSE ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = deliveries.id) = 1
              LIMIT 1
            ) IS NOT NULL)
          END AS by_alias
        FROM (
          SELECT id, asset_id, timestamp, 1 AS is_due FROM due
          UNION ALL
          SELECT id, asset_id, timestamp, 0 FROM known
        ) AS deliveries
        GROUP BY id, asset_id, timestamp
      ),
      pieces AS (
        SELECT asset_id, times, by_alias, timestamp AS first_at, id AS first_id, timestamp AS last_at, id AS last_id, 1 AS is_new
        FROM counted
        JOIN (SELECT 1 AS times UNION ALL SELECT 2) AS nth ON times > times_before AND times <= times_now
        UNION ALL
        SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, 0
        FROM asset_link_stretch AS stretch
        -- One whose events have all been cleaned is dropped.
        WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND last_at >= (
          SELECT timestamp FROM asset_event WHERE asset_id = stretch.asset_id ORDER BY asset_id, timestamp LIMIT 1
        )
      ),
      gaps AS (
        -- What lies before each piece. Between two old ones, it is known to part them.
        SELECT
          asset_id, times, by_alias, first_at, first_id, last_at, last_id, is_new + LAG(is_new) OVER line AS new_ends,
          LAG(last_at) OVER line AS since, LAG(last_id) OVER line AS previous_id, first_at AS until
        FROM pieces
        WINDOW line AS (PARTITION BY asset_id, times, by_alias ORDER BY first_at, first_id)
      ),
      in_gaps AS (
        -- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
        SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
        FROM (
          SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, previous_id, since, until FROM gaps WHERE new_ends > 0
        ) AS wanted
        -- Joined by a range, for the reason given in `asset_events`.
        STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
          AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until
      ),
      numbered AS (
        SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, SUM(MAX(is_parted)) OVER (PARTITION BY asset_id, times, by_alias ORDER BY first_at, first_id ROWS UNBOUNDED PRECEDING) AS partings
        FROM (
          SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, CASE WHEN new_ends > 0 THEN 0 ELSE 1 END AS is_parted FROM gaps
          UNION ALL
          SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, 1
          FROM in_gaps
          WHERE (timestamp, id) > (since, previous_id) AND (timestamp, id) < (first_at, first_id)
            -- Of an alias's asset, only the alias's events count.
            AND (NOT by_alias OR ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = JSON_UNQUOTE(v_quoted_dag_id)
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = in_gaps.id) = 1
              LIMIT 1
            ) IS NOT NULL))
        ) AS marked
        GROUP BY asset_id, times, by_alias, first_at, first_id, last_at, last_id
      ),
      joined AS (
        SELECT
          numbered.*,
          MIN(first_at) OVER stretch AS start_at,
          MAX(last_at) OVER stretch AS end_at
        FROM numbered
        WINDOW stretch AS (PARTITION BY asset_id, times, by_alias, partings)
      )
      SELECT
        JSON_UNQUOTE(v_quoted_dag_id), asset_id, times, by_alias,
        MIN(first_at), MIN(CASE WHEN first_at = start_at THEN first_id END),
        MAX(last_at), MAX(CASE WHEN last_at = end_at THEN last_id END),
        -- The inner query is for MySQL, which otherwise refuses to read a table that it deletes from.
        (SELECT latest FROM (SELECT COALESCE(MAX(generation), 0) AS latest FROM asset_link_stretch WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS written) + 1
      FROM joined
      GROUP BY asset_id, times, by_alias, partings;

      DELETE FROM asset_link_stretch WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND generation < (SELECT latest FROM (SELECT COALESCE(MAX(generation), 0) AS latest FROM asset_link_stretch WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id)) AS written);

      DELETE /*+ SET_VAR(time_zone = '+00:00') */ FROM asset_link_run WHERE dag_id = JSON_UNQUOTE(v_quoted_dag_id) AND made_at <= v_until;
    END IF;
  END;
  RELEASE SAVEPOINT asset_link_record;

  SELECT TRUE AS recorded;
END$$
DELIMITER ;
