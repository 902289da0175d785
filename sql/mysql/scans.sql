-- How MySQL finds and writes the rows that the rules ask for, on a plan that statistics cannot
-- change, and how it spells times.

-- name: previous_run(dag_id, run_after)
-- run_after of the Dag's previous asset-triggered run, in any state. Airflow has no index on
-- (dag_id, run_after).
CASE
  WHEN (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1000) IS NULL
  -- A Dag with few runs: read them all.
  THEN (
    SELECT /*+ NO_INDEX(dag_run idx_dag_run_run_after) */ MAX(run_after)
    FROM dag_run
    WHERE dag_id = {{dag_id}} AND run_type = 'asset_triggered' AND run_after < {{run_after}}
  )
  -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
  ELSE (
    SELECT /*+ INDEX(dag_run idx_dag_run_run_after) */ run_after
    FROM dag_run
    WHERE dag_id = {{dag_id}} AND run_type = 'asset_triggered' AND run_after < {{run_after}}
    ORDER BY run_after DESC
    LIMIT 1
  )
END

-- name: asset_events(assets, lower_bound, upper_bound)
-- (id, timestamp) of the events of `assets` between the bounds.
SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
FROM (
  {{assets}}
) AS wanted
-- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
-- for each asset, and that range takes in the bounds.
STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}

-- name: alias_events(dag_id, assets, lower_bound, upper_bound)
-- (id, timestamp) of the events between the bounds that came through one of the Dag's aliases, and
-- are on none of `assets`. MySQL steps from asset to asset by itself, so it needs no recursive query.
SELECT recent.id, recent.timestamp
FROM (
  SELECT /*+ NO_MERGE(bounded) NO_DERIVED_CONDITION_PUSHDOWN(bounded) */ bounded.id, bounded.timestamp
  FROM (
    -- A skip scan works on a lone table only, so this is kept apart from the query around it.
    SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id, e.asset_id, e.timestamp
    FROM asset_event AS e
    WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}
  ) AS bounded
  WHERE bounded.asset_id NOT IN (
    {{assets}}
  )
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
STRAIGHT_JOIN asset_event AS e ON e.id = {{event_id}}

-- name: read_bounds(bounds)
-- In UTC, where no hour repeats. Unlike a saved and restored time_zone, the hint survives KILL QUERY.
SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, upper_bound INTO v_lower_bound, v_upper_bound
FROM (
  {{bounds}}
) AS bounds;

-- name: insert_links(events)
-- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
SELECT p_dag_run_id, selected.id
FROM (
  {{events}}
) AS selected;
SET v_count = ROW_COUNT();

-- name: beginning_of_time()
-- The least TIMESTAMP. In strict mode, comparing the column with anything earlier fails an INSERT.
TIMESTAMP '1970-01-01 00:00:01.000000'

-- name: end_of_time()
-- The greatest TIMESTAMP. In strict mode, comparing the column with anything later fails an INSERT.
TIMESTAMP '2038-01-19 03:14:07.999999'

-- name: seconds_before(time, seconds)
{{time}} - INTERVAL {{seconds}} SECOND

-- name: iso_text(time)
DATE_FORMAT({{time}}, '%Y-%m-%dT%H:%i:%s.%fZ')

-- name: in_time(column)
-- The server has a statement timeout of its own.
TRUE

-- name: json_text(json)
CAST({{json}} AS CHAR)

-- name: json_lists(json, text)
-- Whether a JSON array has the string.
JSON_CONTAINS({{json}}, JSON_QUOTE({{text}}))
