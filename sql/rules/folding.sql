-- How the record of deliveries prunes itself: old runs' lists become stretches, and stretches that touch become one.

-- name: until(dag_id, now, lookback_seconds)
-- The made_at up to which rows are to be folded now, or NULL. It waits for twenty or for a thousand events,
-- so that few calls pay, and takes no further row after ten thousand events, so that none pays much.
SELECT CASE WHEN COUNT(*) = 20 OR SUM(event_count) > 1000 THEN MAX(made_at) END
FROM (
  SELECT made_at, event_count, SUM(event_count) OVER (ORDER BY made_at ROWS UNBOUNDED PRECEDING) AS running_count
  FROM (
    SELECT made_at, event_count
    FROM asset_link_run
    WHERE dag_id = {{dag_id}} AND made_at < {{scans.seconds_before(
      time=now, seconds="(CASE WHEN {{lookback_seconds}} > 3600 THEN {{lookback_seconds}} ELSE 3600 END)")}}
    ORDER BY made_at
    LIMIT 20
  ) AS oldest
) AS summed
WHERE running_count - event_count <= 10000

-- name: add_stretches(dag_id, until)
-- All of the Dag's, anew, as the next generation. One with times = 2 is of events that it had more than once.
INSERT {{scans.in_utc()}} INTO asset_link_stretch
  (dag_id, asset_id, times, by_alias, first_at, first_id, last_at, last_id, generation)
WITH due AS (
  {{rules/record.listed_events(which_dags="dag_id = {{dag_id}}", which_runs="noted.made_at <= {{until}}")}}
),
span AS (
  SELECT MIN(first_event_at) AS earliest, MAX(last_event_at) AS latest
  FROM asset_link_run
  WHERE dag_id = {{dag_id}} AND made_at <= {{until}}
),
known AS (
  {{rules/record.folded_events(
    which_dags="dag_id = {{dag_id}}", which_stretches="TRUE", since="(SELECT earliest FROM span)", until="(SELECT latest FROM span)")}}
),
counted AS (
  SELECT
    id, asset_id, timestamp, COUNT(*) - SUM(is_due) AS times_before, COUNT(*) AS times_now,
    CASE
      WHEN asset_id IN ({{rules/unconsumed.assets(dag_id)}}) THEN FALSE
      ELSE {{rules/routes.came_by_alias(dag_id, event_id="deliveries.id")}}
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
  SELECT {{piece()}}, 0
  FROM asset_link_stretch AS stretch
  -- One whose events have all been cleaned is dropped.
  WHERE dag_id = {{dag_id}} AND last_at >= (
    SELECT timestamp FROM asset_event WHERE asset_id = stretch.asset_id ORDER BY asset_id, timestamp LIMIT 1
  )
),
gaps AS (
  -- What lies before each piece. Between two old ones, it is known to part them.
  SELECT
    {{piece()}}, is_new + LAG(is_new) OVER line AS new_ends,
    LAG(last_at) OVER line AS since, LAG(last_id) OVER line AS previous_id, first_at AS until
  FROM pieces
  WINDOW line AS ({{in_line()}})
),
in_gaps AS (
  {{scans.events_in(ranges="SELECT {{piece()}}, previous_id, since, until FROM gaps WHERE new_ends > 0")}}
),
numbered AS (
  SELECT {{piece()}}, SUM(MAX(is_parted)) OVER ({{in_line()}} ROWS UNBOUNDED PRECEDING) AS partings
  FROM (
    SELECT {{piece()}}, CASE WHEN new_ends > 0 THEN 0 ELSE 1 END AS is_parted FROM gaps
    UNION ALL
    SELECT {{piece()}}, 1
    FROM in_gaps
    WHERE (timestamp, id) > (since, previous_id) AND (timestamp, id) < (first_at, first_id)
      -- Of an alias's asset, only the alias's events count.
      AND (NOT by_alias OR {{rules/routes.came_by_alias(dag_id, event_id="in_gaps.id")}})
  ) AS marked
  GROUP BY {{piece()}}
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
  {{dag_id}}, asset_id, times, by_alias,
  MIN(first_at), MIN(CASE WHEN first_at = start_at THEN first_id END),
  MAX(last_at), MAX(CASE WHEN last_at = end_at THEN last_id END),
  {{generation(dag_id)}} + 1
FROM joined
GROUP BY asset_id, times, by_alias, partings

-- name: piece()
asset_id, times, by_alias, first_at, first_id, last_at, last_id

-- name: in_line()
PARTITION BY asset_id, times, by_alias ORDER BY first_at, first_id

-- name: generation(dag_id)
-- The inner query is for MySQL, which otherwise refuses to read a table that it deletes from.
(SELECT latest FROM (SELECT COALESCE(MAX(generation), 0) AS latest FROM asset_link_stretch WHERE dag_id = {{dag_id}}) AS written)

-- name: fold(dag_id, until)
{{add_stretches(dag_id, until)}};

DELETE FROM asset_link_stretch WHERE dag_id = {{dag_id}} AND generation < {{generation(dag_id)}};

DELETE {{scans.in_utc()}} FROM asset_link_run WHERE dag_id = {{dag_id}} AND made_at <= {{until}};
