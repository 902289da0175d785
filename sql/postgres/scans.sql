-- How PostgreSQL finds and writes the rows that the rules ask for, on a plan that statistics cannot
-- change, and how it spells times.

-- name: settings()
-- A routine's own settings, which PostgreSQL undoes when it returns.
SET search_path FROM CURRENT
-- One plan of index probes serves every call. Statistics lag behind a burst of events, and a
-- plan made from them can read all of history, or compile for longer than it runs.
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_hashjoin = off
SET enable_mergejoin = off
SET enable_sort = off
SET jit = off

-- name: previous_run(dag_id, run_after)
-- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
-- (dag_id, run_after).
-- COALESCE hides a column from the index that each branch must not use.
CASE
  WHEN (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1000) IS NULL
  -- A Dag with few runs: read them all.
  THEN (
    SELECT MAX(COALESCE(run_after))
    FROM dag_run
    WHERE dag_id = {{dag_id}} AND run_type = 'asset_triggered' AND COALESCE(run_after) < {{run_after}}
  )
  -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
  ELSE (
    SELECT run_after
    FROM dag_run
    WHERE COALESCE(dag_id) = {{dag_id}} AND run_type = 'asset_triggered' AND run_after < {{run_after}}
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
CROSS JOIN LATERAL (
  SELECT id, timestamp
  FROM asset_event
  WHERE asset_id = wanted.asset_id AND timestamp > {{lower_bound}} AND timestamp <= {{upper_bound}}
  OFFSET 0 -- One index range for each asset, whatever the statistics say.
) AS e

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
    WHERE emitted.event_id BETWEEN recent.id AND recent.id -- Not =, for the reason given in `consumed`.
      AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = {{dag_id}})
    ORDER BY emitted.event_id
    LIMIT 1
  ) IS NOT NULL

-- name: other_assets(dag_id, assets)
-- Every asset id outside `assets` that has events, and some that have none. They come from the
-- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
-- Finding the next id in the index costs more than trying one, so each find stands for eight.
WITH RECURSIVE found (asset_id) AS (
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
  -- With =, the ORDER BY would be redundant. Only the index on event_id gives that order, and a plan
  -- made while the table was tiny would otherwise scan its primary key for each event.
  WHERE link.event_id BETWEEN {{event_id}} AND {{event_id}}
    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = {{dag_id}}
  ORDER BY link.event_id
  LIMIT 1
) IS NOT NULL)

-- name: join_event(event_id)
-- Joins the event `e` by its key. A plain join, planned while the table was tiny, scans it for each row.
CROSS JOIN LATERAL (SELECT id, timestamp FROM asset_event WHERE id = {{event_id}} OFFSET 0) AS e

-- name: read_bounds(bounds)
SELECT bounds.lower_bound, bounds.upper_bound INTO v_lower_bound, v_upper_bound
FROM (
  {{bounds}}
) AS bounds;

-- name: insert_links(events)
-- Writes the rule's events and sets the results. Airflow tends to read links back in the order written.
BEGIN
  INSERT INTO dagrun_asset_event (dag_run_id, event_id)
  SELECT p_dag_run_id, selected.id
  FROM (
    {{events}}
  ) AS selected
  ORDER BY selected.timestamp, selected.id;
  GET DIAGNOSTICS linked = ROW_COUNT;
  consumed := linked;
EXCEPTION WHEN unique_violation THEN
  -- Above READ COMMITTED, our snapshot can miss the links of the caller that held the run before us.
  RAISE serialization_failure USING MESSAGE = 'another transaction has linked this run; retry';
END;

-- name: beginning_of_time()
timestamptz '-infinity'

-- name: end_of_time()
timestamptz 'infinity'

-- name: seconds_before(time, seconds)
-- Seconds, unlike days, mean the same in every time zone.
{{time}} - make_interval(secs => {{seconds}})

-- name: iso_text(time)
to_char({{time}} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')

-- name: in_time(column)
-- The server has a statement timeout of its own.
TRUE

-- name: json_text(json)
CAST({{json}} AS text)

-- name: json_lists(json, text)
-- Whether a JSON array has the string.
(CAST({{json}} AS jsonb) @> to_jsonb({{text}}))
