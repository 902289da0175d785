-- Made from sql/sqlite/record.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_run (
  dag_id TEXT NOT NULL,
  made_at TEXT NOT NULL,
  run_id TEXT NOT NULL,
  dag_run_id BIGINT NOT NULL,
  -- From this time on, no run of the Dag was seen to be missing from the record.
  complete_since TEXT NOT NULL,
  event_count INTEGER NOT NULL,
  first_event_at TEXT NULL,
  last_event_at TEXT NULL,
  event_ids TEXT,
  PRIMARY KEY (dag_id, made_at, run_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS asset_link_stretch (
  dag_id TEXT NOT NULL,
  asset_id BIGINT NOT NULL,
  times INTEGER NOT NULL,
  by_alias BOOLEAN NOT NULL,
  first_at TEXT NOT NULL,
  first_id BIGINT NOT NULL,
  last_at TEXT NOT NULL,
  last_id BIGINT NOT NULL,
  generation BIGINT NOT NULL,
  PRIMARY KEY (dag_id, last_at, last_id, asset_id, times, by_alias, generation)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS asset_link_dismissal (
  dag_id TEXT NOT NULL,
  event_at TEXT NOT NULL,
  event_id BIGINT NOT NULL,
  dismissed_at TEXT NOT NULL,
  note TEXT,
  PRIMARY KEY (dag_id, event_at, event_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_record';

-- Notes a run's events in the record of deliveries, and prunes its Dag's part of the record. Call it in the
-- transaction that links the run.
-- Parameters have no type. A whole REAL passes, since JavaScript binds numbers as those.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_record', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message
WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_record', 2,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message
WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_record', 3,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message
WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_record', 4,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = :dag_run_id)'),

('asset_link_record', 5,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT (
  SELECT (
    SELECT CASE
      WHEN run.run_type NOT IN (''asset_triggered'', ''scheduled'') THEN ''the run is neither asset-triggered nor asset-gated''
      WHEN partition_key IS NOT NULL THEN ''the run is partitioned, and the key log is its record''
    END
    FROM dag_run AS run
    WHERE run.id = :dag_run_id
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_record', 6,
'DELETE  FROM asset_link_run
WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at = (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id) AND dag_run_id = :dag_run_id AND event_count = 0'),

('asset_link_record', 7,
'INSERT  INTO asset_link_run
  (dag_id, made_at, run_id, dag_run_id, complete_since, event_count, first_event_at, last_event_at, event_ids)
SELECT
  run.dag_id, (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id), run.run_id, run.id,
  CASE
    WHEN newest.dag_run_id IS NULL OR EXISTS (
      SELECT 1 FROM dag_run AS other
      WHERE other.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND other.run_type = ''asset_triggered'' AND other.id > newest.dag_run_id AND other.id < :dag_run_id
    )
    THEN run.run_after
    ELSE newest.complete_since
  END,
  had.event_count, had.first_event_at, had.last_event_at, had.event_ids
FROM dag_run AS run
CROSS JOIN (
  SELECT
    COUNT(*) AS event_count, MIN(e.timestamp) AS first_event_at, MAX(e.timestamp) AS last_event_at,
    -- An aggregate: ids as the record keeps them.
    json_group_array(e.id) AS event_ids
  FROM dagrun_asset_event AS link
  -- Joins the event `e` by its key, and never the other way round.
  CROSS JOIN asset_event AS e ON e.id = link.event_id
  WHERE link.dag_run_id = :dag_run_id
) AS had
LEFT JOIN (
  SELECT dag_run_id, complete_since, made_at FROM asset_link_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) ORDER BY made_at DESC, run_id DESC LIMIT 1
) AS newest ON TRUE
WHERE run.id = :dag_run_id AND CASE
  WHEN newest.made_at >= (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id) THEN NOT (
    EXISTS (SELECT 1 FROM asset_link_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at = (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id) AND run_id = run.run_id)
    OR (
      EXISTS (SELECT 1 FROM asset_link_stretch WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id))
      AND NOT EXISTS (SELECT 1 FROM asset_link_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at <= (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id))
    )
  )
  ELSE TRUE
END'),

('asset_link_record', 8,
'SELECT TRUE AS recorded, (SELECT CASE WHEN COUNT(*) = 20 OR SUM(event_count) > 1000 THEN MAX(made_at) END
FROM (
  SELECT made_at, event_count, SUM(event_count) OVER (ORDER BY made_at ROWS UNBOUNDED PRECEDING) AS running_count
  FROM (
    SELECT made_at, event_count
    FROM asset_link_run
    WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at < (
      SELECT datetime(substr(previous, 1, 19), -(CASE WHEN :lookback_seconds > 3600 THEN :lookback_seconds ELSE 3600 END) || '' seconds'') || substr(previous, 20)
      FROM (SELECT (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id) AS previous)
    )
    ORDER BY made_at
    LIMIT 20
  ) AS oldest
) AS summed
WHERE running_count - event_count <= 10000) IS NULL AS done'),

('asset_link_record', 9,
'INSERT  INTO asset_link_stretch
  (dag_id, asset_id, times, by_alias, first_at, first_id, last_at, last_id, generation)
WITH due AS (
  -- The events in the lists of those rows `noted` of asset_link_run. `which_dags` is a condition on dag_id.
  SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
  FROM (SELECT dag_id FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)) AS dags
  -- A join that reads its left side first, where that can be asked for.
  CROSS JOIN asset_link_run AS noted ON noted.dag_id = dags.dag_id AND noted.made_at <= (SELECT CASE WHEN COUNT(*) = 20 OR SUM(event_count) > 1000 THEN MAX(made_at) END
  FROM (
    SELECT made_at, event_count, SUM(event_count) OVER (ORDER BY made_at ROWS UNBOUNDED PRECEDING) AS running_count
    FROM (
      SELECT made_at, event_count
      FROM asset_link_run
      WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at < (
        SELECT datetime(substr(previous, 1, 19), -(CASE WHEN :lookback_seconds > 3600 THEN :lookback_seconds ELSE 3600 END) || '' seconds'') || substr(previous, 20)
        FROM (SELECT (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id) AS previous)
      )
      ORDER BY made_at
      LIMIT 20
    ) AS oldest
  ) AS summed
  WHERE running_count - event_count <= 10000)
  -- Joins a row `listed` for each of those ids, which is `listed.value`.
  CROSS JOIN json_each(noted.event_ids) AS listed
  -- Joins the event `e` by its key, and never the other way round.
  CROSS JOIN asset_event AS e ON e.id = listed.value
  WHERE e.timestamp <= noted.last_event_at
),
span AS (
  SELECT MIN(first_event_at) AS earliest, MAX(last_event_at) AS latest
  FROM asset_link_run
  WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at <= (SELECT CASE WHEN COUNT(*) = 20 OR SUM(event_count) > 1000 THEN MAX(made_at) END
  FROM (
    SELECT made_at, event_count, SUM(event_count) OVER (ORDER BY made_at ROWS UNBOUNDED PRECEDING) AS running_count
    FROM (
      SELECT made_at, event_count
      FROM asset_link_run
      WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at < (
        SELECT datetime(substr(previous, 1, 19), -(CASE WHEN :lookback_seconds > 3600 THEN :lookback_seconds ELSE 3600 END) || '' seconds'') || substr(previous, 20)
        FROM (SELECT (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id) AS previous)
      )
      ORDER BY made_at
      LIMIT 20
    ) AS oldest
  ) AS summed
  WHERE running_count - event_count <= 10000)
),
known AS (
  -- The events of those rows `stretch`, once for each. Both ends are included.
  SELECT folded.dag_id, folded.id, folded.asset_id, folded.timestamp
  FROM (
    -- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
    SELECT wanted.*, e.id, e.timestamp
    FROM (
      SELECT
        dags.dag_id, asset_id, by_alias, first_at, first_id, last_at, last_id,
        CASE WHEN first_at < (SELECT earliest FROM span) THEN (SELECT earliest FROM span) ELSE first_at END AS since,
        CASE WHEN last_at > (SELECT latest FROM span) THEN (SELECT latest FROM span) ELSE last_at END AS until
      FROM (SELECT dag_id FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)) AS dags
      -- A join that reads its left side first, where that can be asked for.
      CROSS JOIN asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
      WHERE last_at >= (SELECT earliest FROM span) AND first_at <= (SELECT latest FROM span) AND TRUE
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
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
        SELECT dag_id, asset_id, ''direct'' AS route, created_at
        FROM dag_schedule_asset_reference
        WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', by_name.created_at
        FROM dag_schedule_asset_name_reference AS by_name
        JOIN asset ON asset.name = by_name.name
        WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', by_uri.created_at
        FROM dag_schedule_asset_uri_reference AS by_uri
        JOIN asset ON asset.uri = by_uri.uri
        WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
      ) AS subscription) THEN FALSE
      ELSE ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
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
  WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND last_at >= (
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
  SELECT wanted.*, e.id, e.timestamp
  FROM (
    SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, previous_id, since, until FROM gaps WHERE new_ends > 0
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
),
numbered AS (
  SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, SUM(MAX(is_parted)) OVER (PARTITION BY asset_id, times, by_alias ORDER BY first_at, first_id ROWS UNBOUNDED PRECEDING) AS partings
  FROM (
    SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, CASE WHEN new_ends > 0 THEN 0 ELSE 1 END AS is_parted FROM gaps
    UNION ALL
    SELECT asset_id, times, by_alias, first_at, first_id, last_at, last_id, 1
    FROM in_gaps
    WHERE (timestamp, id) > (since, previous_id) AND (timestamp, id) < (first_at, first_id)
      -- Of an alias''s asset, only the alias''s events count.
      AND (NOT by_alias OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)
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
  (SELECT dag_id FROM dag_run WHERE id = :dag_run_id), asset_id, times, by_alias,
  MIN(first_at), MIN(CASE WHEN first_at = start_at THEN first_id END),
  MAX(last_at), MAX(CASE WHEN last_at = end_at THEN last_id END),
  -- The inner query is for MySQL, which otherwise refuses to read a table that it deletes from.
  (SELECT latest FROM (SELECT COALESCE(MAX(generation), 0) AS latest FROM asset_link_stretch WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)) AS written) + 1
FROM joined
GROUP BY asset_id, times, by_alias, partings'),

('asset_link_record', 10,
'DELETE FROM asset_link_stretch WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND generation < (SELECT latest FROM (SELECT COALESCE(MAX(generation), 0) AS latest FROM asset_link_stretch WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id)) AS written)'),

('asset_link_record', 11,
'DELETE  FROM asset_link_run WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at <= (SELECT CASE WHEN COUNT(*) = 20 OR SUM(event_count) > 1000 THEN MAX(made_at) END
FROM (
  SELECT made_at, event_count, SUM(event_count) OVER (ORDER BY made_at ROWS UNBOUNDED PRECEDING) AS running_count
  FROM (
    SELECT made_at, event_count
    FROM asset_link_run
    WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = :dag_run_id) AND made_at < (
      SELECT datetime(substr(previous, 1, 19), -(CASE WHEN :lookback_seconds > 3600 THEN :lookback_seconds ELSE 3600 END) || '' seconds'') || substr(previous, 20)
      FROM (SELECT (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = :dag_run_id) AS previous)
    )
    ORDER BY made_at
    LIMIT 20
  ) AS oldest
) AS summed
WHERE running_count - event_count <= 10000)');
