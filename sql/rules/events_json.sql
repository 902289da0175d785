-- A run's events as Airflow's Execution API shows them to a task, a page at a time.

-- name: page(events, max_events, bytes)
-- Marks which of `events` fit. The event that takes a page to a million bytes is its last, so a page is never empty
-- while events remain. `events` has one row more than can fit, which tells whether any do.
SELECT rendered.*,
  ROW_NUMBER() OVER so_far <= {{max_events}}
    AND COALESCE(SUM({{bytes}}) OVER so_far, 0) - COALESCE({{bytes}}, 0) < 1000000 AS fits
FROM (
  {{events}}
) AS rendered
WINDOW so_far AS (ORDER BY id ROWS UNBOUNDED PRECEDING)

-- name: timestamp()
-- As Airflow writes it: a whole second has no fraction.
REPLACE({{scans.iso_text(time="e.timestamp")}}, '.000000Z', 'Z')

-- name: partition_key()
-- Before 3.2 events have none, and the outer NULL, of type text, stands in.
(
  SELECT (SELECT partition_key FROM asset_event WHERE id = e.id)
  FROM (SELECT NULLIF('', '') AS partition_key) AS before_3_2
)

-- name: rights()
-- Beyond what every rule reads.
SELECT 'SELECT' AS privilege, 'asset' AS table_name
UNION SELECT 'SELECT', 'asset_alias'
UNION SELECT 'SELECT', 'asset_alias_asset_event'
