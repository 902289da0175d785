-- How SQLite finds and writes the rows that the rules ask for, on a plan that statistics cannot
-- change, and how it spells times.

-- name: previous_run(dag_id, run_after)
-- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
-- (dag_id, run_after).
-- A unary + hides a column from the index that each branch must not use.
CASE
  WHEN (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1000) IS NULL
  -- A Dag with few runs: read them all.
  THEN (
    SELECT MAX(+run_after)
    FROM dag_run
    WHERE dag_id = {{dag_id}} AND run_type = 'asset_triggered' AND +run_after < {{run_after}}
  )
  -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
  ELSE (
    SELECT run_after
    FROM dag_run
    WHERE +dag_id = {{dag_id}} AND run_type = 'asset_triggered' AND run_after < {{run_after}}
    ORDER BY run_after DESC
    LIMIT 1
  )
END

-- name: asset_events(assets, lower_bound, upper_bound)
-- (id, timestamp) of the events of `assets` between the bounds.
SELECT e.id, e.timestamp
FROM (
  {{assets}}
) AS wanted
-- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}

-- name: alias_events(dag_id, assets, lower_bound, upper_bound)
-- (id, timestamp) of the events between the bounds that came through one of the Dag's aliases, and
-- are on none of `assets`.
SELECT recent.id, recent.timestamp
FROM (
  {{asset_events(assets=other_assets(dag_id, assets), lower_bound, upper_bound)}}
) AS recent
-- A Dag with no alias skips the search of other assets altogether.
WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = {{dag_id}})
  -- A scalar subquery stays a probe. EXISTS could become a join over the alias's whole history.
  AND (
    SELECT 1
    FROM asset_alias_asset_event AS emitted
    WHERE emitted.event_id = recent.id
      AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = {{dag_id}})
    ORDER BY emitted.event_id
    LIMIT 1
  ) IS NOT NULL

-- name: other_assets(dag_id, assets)
-- Every asset id outside `assets` that has events, and some that have none. They come from the
-- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
-- Finding the next id in the index costs more than trying one, so each find stands for eight.
WITH RECURSIVE found (asset_id) AS (
  -- SQLite would take every step before it looked at a condition further out.
  SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
  WHERE EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = {{dag_id}})
  UNION ALL
  SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
  FROM found
  WHERE found.asset_id IS NOT NULL
)
SELECT found.asset_id + step.column1 AS asset_id
FROM found
CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
WHERE found.asset_id + step.column1 NOT IN (
  {{assets}}
)

-- name: consumed(dag_id, event_id)
-- Whether any run of the Dag has the event. Scalar subqueries keep the search on the event's few
-- links; a join could start from the Dag's runs.
((
  SELECT 1
  FROM dagrun_asset_event AS link
  WHERE link.event_id = {{event_id}}
    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = {{dag_id}}
  ORDER BY link.event_id
  LIMIT 1
) IS NOT NULL)

-- name: join_event(event_id)
-- Joins the event `e` by its key, and never the other way round.
CROSS JOIN asset_event AS e ON e.id = {{event_id}}

-- name: insert_links(bounds, events)
-- Writes the rule's events and returns the result. With no variables, the bounds are a CTE.
-- Airflow reads links back in key order, so nothing is sorted.
INSERT INTO dagrun_asset_event (dag_run_id, event_id)
WITH bounds AS MATERIALIZED (
  {{bounds}}
)
SELECT :dag_run_id, selected.id
FROM (
  {{events}}
) AS selected;

SELECT changes() AS linked, changes() AS consumed;

-- name: beginning_of_time()
'0001-01-01 00:00:00.000000'

-- name: end_of_time()
'9999-12-31 23:59:59.999999'

-- name: seconds_before(time, seconds)
-- Date functions round to milliseconds, so the fraction is cut off and put back.
(
  SELECT datetime(substr(previous, 1, 19), -{{seconds}} || ' seconds') || substr(previous, 20)
  FROM (SELECT {{time}} AS previous)
)

-- name: iso_text(time)
replace({{time}}, ' ', 'T') || 'Z'

-- name: in_time(column)
-- SQLite has no statement timeout. The wrapper gives its connection this function, which fails
-- once the time is up. Without a column to depend on, it would be called only once.
asset_link_in_time({{column}})

-- name: json_text(json)
CAST({{json}} AS TEXT)

-- name: json_lists(json, text)
-- Whether a JSON array has the string.
EXISTS (SELECT 1 FROM json_each({{json}}) WHERE value = {{text}})
