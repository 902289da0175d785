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
SET enable_incremental_sort = off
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

-- name: has_run_between(dag_id, after_id, before_id)
-- Whether the Dag has an asset-triggered run whose id lies between. As in `previous_run`, the shorter way is taken.
CASE
  WHEN {{before_id}} - {{after_id}} > 1000 AND (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1000) IS NULL
  THEN EXISTS (
    SELECT FROM dag_run AS other
    WHERE other.dag_id = {{dag_id}} AND other.run_type = 'asset_triggered' AND other.id + 0 > {{after_id}} AND other.id + 0 < {{before_id}}
  )
  ELSE EXISTS (
    SELECT FROM dag_run AS other
    WHERE COALESCE(other.dag_id) = {{dag_id}} AND other.run_type = 'asset_triggered' AND other.id > {{after_id}} AND other.id < {{before_id}}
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

-- name: events_in(ranges)
-- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
SELECT wanted.*, e.id, e.timestamp
FROM (
  {{ranges}}
) AS wanted
CROSS JOIN LATERAL (
  SELECT id, timestamp
  FROM asset_event
  WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
  OFFSET 0
) AS e

-- name: alias_events(dag_id, span)
-- Ids of the events that came through one of the Dag's aliases, from `span`'s first_id to its last_id.
SELECT DISTINCT emitted.event_id AS id
FROM dag_schedule_asset_alias_reference AS reference
CROSS JOIN (
  {{span}}
) AS span
CROSS JOIN LATERAL (
  -- Only the primary key can serve this comparison and this order.
  SELECT event_id
  FROM asset_alias_asset_event
  WHERE (alias_id, event_id) >= (reference.alias_id, span.first_id)
    AND alias_id <= reference.alias_id AND event_id <= span.last_id
  ORDER BY alias_id, event_id
  OFFSET 0
) AS emitted
WHERE reference.dag_id = {{dag_id}}

-- name: aliases_exceed(dag_id, events)
-- Whether more than so many events have come through the Dag's aliases.
((
  SELECT 1
  FROM dag_schedule_asset_alias_reference AS reference
  CROSS JOIN LATERAL (SELECT FROM asset_alias_asset_event WHERE alias_id = reference.alias_id OFFSET 0) AS emitted
  WHERE reference.dag_id = {{dag_id}}
  LIMIT 1 OFFSET {{events}}
) IS NOT NULL)

-- name: all_events(lower_bound, upper_bound, at_most, if)
-- Ids of any asset's events between the bounds. Nothing is read unless `if`.
{{asset_events(assets=assets_with_events(if), lower_bound, upper_bound)}}
LIMIT {{at_most}}

-- name: assets_with_events(if)
-- Every asset id that has events, and some that have none. They come from the
-- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
-- Finding the next id in the index costs more than trying one, so each find stands for eight.
WITH RECURSIVE found (asset_id) AS (
  SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
  WHERE {{if}}
  UNION ALL
  SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
  FROM found
  WHERE found.asset_id IS NOT NULL
)
SELECT found.asset_id + step.column1 AS asset_id
FROM found
CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
WHERE found.asset_id IS NOT NULL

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

-- name: join_links(event_id)
CROSS JOIN LATERAL (
  -- In order, for the reason given in `consumed`.
  SELECT FROM dagrun_asset_event WHERE event_id BETWEEN {{event_id}} AND {{event_id}} ORDER BY event_id OFFSET 0
) AS link

-- name: links_worth_counting(dag_id)
-- A seventeenth of what outweighs a thousand runs, or no limit for a Dag with more.
CASE WHEN (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1000) IS NULL THEN 120 END

-- name: has_fewer_runs(dag_id, than)
-- Reading a run costs about twice what reading a link does.
(SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET {{than}} / 2) IS NULL

-- name: links_of_dag_from(dag_id, first_id)
-- Ids of the events, from `first_id` on, that the Dag's runs have.
SELECT link.event_id
FROM dag_run AS consumer
CROSS JOIN LATERAL (
  -- Only the primary key can serve this comparison and this order.
  SELECT event_id
  FROM dagrun_asset_event
  WHERE (dag_run_id, event_id) >= (consumer.id, {{first_id}}) AND dag_run_id <= consumer.id
  ORDER BY dag_run_id, event_id
  OFFSET 0
) AS link
WHERE consumer.dag_id = {{dag_id}}

-- name: links_of_dag(dag_id)
-- Ids of all the events that the Dag's runs have. Given an array, one scan of the index serves every run.
SELECT event_id
FROM dagrun_asset_event
WHERE dag_run_id = ANY (ARRAY(SELECT id FROM dag_run WHERE dag_id = {{dag_id}}))

-- name: queue_in_order(dag_id, condition)
-- From the FROM clause on: the Dag's queue on Airflow 3.4, oldest first.
FROM asset_dag_run_queue
-- Only the primary key can serve this comparison and this order.
WHERE target_dag_id BETWEEN {{dag_id}} AND {{dag_id}} AND {{condition}}
ORDER BY target_dag_id, asset_event_id

-- name: newest_queue_rows(most_rows)
-- So many of each Dag's.
SELECT queued.target_dag_id, queued.asset_id, queued.asset_event_id
FROM dag
CROSS JOIN LATERAL (
  SELECT target_dag_id, asset_id, asset_event_id
  FROM asset_dag_run_queue
  WHERE target_dag_id BETWEEN dag.dag_id AND dag.dag_id
  ORDER BY target_dag_id DESC, asset_event_id DESC
  LIMIT {{most_rows}}
) AS queued

-- name: is_in(value, set)
-- Reads `set` once, into a hash table. The planner does that only for a set that it takes to be
-- small, as it does any array; otherwise it would search the set for each value.
({{value}} IN (SELECT unnest(ARRAY(
  {{set}}
))))

-- name: again(cte, most_of_it)
-- A second look at a CTE costs little.
{{cte}}

-- name: sparingly(usual, instead)
-- Only SQLite limits how often a CTE is named.
{{usual}}

-- name: without(ids, set)
-- Those of `ids` that are not in `set`, for when both may be long.
-- A full join can only hash or merge, and spills to disk. NOT EXISTS could become a nested loop.
SELECT kept.id
FROM (
  {{ids}}
) AS kept
FULL JOIN (
  {{set}}
) AS member (id) ON member.id = kept.id
WHERE member.id IS NULL
OFFSET 0

-- name: events_of(ids)
-- For a FROM clause: the events `e` that the query `ids` names, each found by its key.
-- A join, planned while the table was tiny, scans it for each row.
(
  SELECT id, asset_id, timestamp
  FROM asset_event
  WHERE id = ANY (ARRAY(
    {{ids}}
  ))
  OFFSET 0
) AS e

-- name: join_event(event_id)
-- Joins the event `e` by its key, and never the other way round.
CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = {{event_id}} OFFSET 0) AS e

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

-- name: then()
-- A join that reads its left side first, where that can be asked for.
JOIN

-- name: json_list(item)
-- An aggregate: a JSON array, as text.
COALESCE(json_agg({{item}})::text, '[]')

-- name: json_tuple(items)
json_build_array({{items}})

-- name: in_utc()
-- Only MySQL needs telling.

-- name: keep_conditions_outside()
-- Only MySQL needs telling.

-- name: now()
now()

-- name: beginning_of_time()
timestamptz '-infinity'

-- name: end_of_time()
timestamptz 'infinity'

-- name: just_before(time)
{{time}} - interval '1 microsecond'

-- name: just_after(time)
{{time}} + interval '1 microsecond'

-- name: seconds_before(time, seconds)
-- Seconds, unlike days, mean the same in every time zone.
{{time}} - make_interval(secs => {{seconds}})

-- name: last_sparing_cutoff(time)
-- The latest cut-off at which `airflow db clean` keeps a row of that time.
{{time}}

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
