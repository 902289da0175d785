-- How PostgreSQL finds and writes the rows that the rules ask for, on a plan that statistics cannot change.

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

-- name: has_later_run(dag_id, after_id, other_than)
-- Whether the Dag has another asset-triggered run with a higher id. As in `previous_run`, the shorter way is taken.
CASE
  WHEN (SELECT MAX(id) FROM dag_run) - {{after_id}} > 1000 AND (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1000) IS NULL
  THEN EXISTS (
    SELECT FROM dag_run AS other
    WHERE other.dag_id = {{dag_id}} AND other.run_type = 'asset_triggered' AND other.id + 0 > {{after_id}} AND other.id <> {{other_than}}
  )
  ELSE EXISTS (
    SELECT FROM dag_run AS other
    WHERE COALESCE(other.dag_id) = {{dag_id}} AND other.run_type = 'asset_triggered' AND other.id > {{after_id}} AND other.id <> {{other_than}}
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
  ORDER BY timestamp -- Or 3.4's index on (asset_id, partition_key) may seem as good.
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
  ORDER BY timestamp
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

-- name: next_alias_events(dag_id, after_id, most_events)
-- Ids of so many of the events that came through the Dag's aliases after that one. An event may be named twice.
SELECT emitted.event_id AS id
FROM dag_schedule_asset_alias_reference AS reference
CROSS JOIN LATERAL (
  -- Only the primary key can serve this comparison and this order.
  SELECT event_id FROM asset_alias_asset_event
  WHERE (alias_id, event_id) > (reference.alias_id, {{after_id}}) AND alias_id <= reference.alias_id
  ORDER BY alias_id, event_id
  OFFSET 0
) AS emitted
WHERE reference.dag_id = {{dag_id}}
LIMIT {{most_events}}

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
-- links; a join could start from the Dag's runs. With = for BETWEEN, the ORDER BY would be redundant. Only the index on event_id
-- gives that order, and a plan made while the table was tiny would otherwise scan its primary key for each event.
((
  SELECT 1
  FROM dagrun_asset_event AS link
  WHERE link.event_id BETWEEN {{event_id}} AND {{event_id}}
    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = {{dag_id}}
  ORDER BY link.event_id
  LIMIT 1
) IS NOT NULL)

-- name: join_links(event_id)
CROSS JOIN LATERAL (
  -- In order, for the reason given in `consumed`.
  SELECT dag_run_id FROM dagrun_asset_event WHERE event_id BETWEEN {{event_id}} AND {{event_id}} ORDER BY event_id OFFSET 0
) AS link

-- name: links_worth_counting(dag_id)
-- How many links model/plans need count in its sample of one event in 17. Reading 17 times 120 links costs more than
-- reading a thousand runs, so more would not change its choice. For a Dag with more runs there is no limit.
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

-- name: within_table_limit(usual, with_fewer_tables)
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
(SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
  {{ids}}
)) OFFSET 0) AS e

-- name: join_event(event_id)
-- Joins the event `e` by its key, and never the other way round.
CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = {{event_id}} OFFSET 0) AS e

-- name: join_events_between(first_id, last_id)
-- Joins the events `e` in a range of ids.
CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id BETWEEN {{first_id}} AND {{last_id}} OFFSET 0) AS e

-- name: join_aliases(event_id)
-- Joins a row `emitted` for each alias that the event came through.
CROSS JOIN LATERAL (
  -- In order, for the reason given in `consumed`.
  SELECT alias_id FROM asset_alias_asset_event WHERE event_id BETWEEN {{event_id}} AND {{event_id}} ORDER BY event_id OFFSET 0
) AS emitted

-- name: aliases_of_events(first_id, last_id)
-- (alias_id, event_id) for each alias that an event in this range came through.
SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN {{first_id}} AND {{last_id}} ORDER BY event_id OFFSET 0

-- name: first_alias(event_id)
(SELECT MIN(emitted.alias_id) FROM (SELECT) AS one {{join_aliases(event_id)}})

-- name: alias_in_order(alias_id, after_id, condition)
-- From the FROM clause on: the events `e` that came through an alias, by id.
FROM asset_alias_asset_event AS emitted
{{join_event(event_id="emitted.event_id")}}
-- Only the primary key can serve this comparison and this order.
WHERE (emitted.alias_id, emitted.event_id) > ({{alias_id}}, {{after_id}}) AND emitted.alias_id <= {{alias_id}} AND {{condition}}
ORDER BY emitted.alias_id, emitted.event_id

-- name: nth_newest_of_alias(alias_id, offset)
-- The id of the event that has so many later ones on the alias.
(
  SELECT event_id FROM asset_alias_asset_event WHERE alias_id BETWEEN {{alias_id}} AND {{alias_id}}
  ORDER BY alias_id DESC, event_id DESC LIMIT 1 OFFSET {{offset}}
)

-- name: last_link(dag_run_id)
-- The highest id among the run's events.
-- Only the primary key can serve this comparison and this order.
(
  SELECT event_id FROM dagrun_asset_event WHERE dag_run_id BETWEEN {{dag_run_id}} AND {{dag_run_id}}
  ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
)

-- name: is_of_run(link_run_id, dag_run_id)
{{link_run_id}} = {{dag_run_id}}

-- name: join_links_of_run(dag_run_id)
CROSS JOIN LATERAL (SELECT event_id FROM dagrun_asset_event WHERE dag_run_id = {{dag_run_id}} OFFSET 0) AS link

-- name: insert_links(dag_run_id, events, count_into)
-- Writes the rule's events and counts them. Airflow tends to read links back in the order written.
BEGIN
  INSERT INTO dagrun_asset_event (dag_run_id, event_id)
  SELECT {{dag_run_id}}, selected.id
  FROM (
    {{events}}
  ) AS selected
  ORDER BY selected.timestamp, selected.id;
  GET DIAGNOSTICS {{count_into}} = ROW_COUNT;
EXCEPTION WHEN unique_violation THEN
  -- Above READ COMMITTED, our snapshot can miss the links of the caller that held the run before us.
  RAISE serialization_failure USING MESSAGE = 'another transaction has linked this run; retry';
END;

-- name: join_in_this_order()
-- A join that reads its left side first, where that can be asked for.
JOIN

-- name: recent_events(columns, since)
-- The events `e` of each row of `source`. It ends in its WHERE clause.
SELECT {{columns}}
FROM source
CROSS JOIN LATERAL (
  SELECT id, timestamp
  FROM asset_event
  WHERE asset_id = source.asset_id AND timestamp > {{since}}
  OFFSET 0 -- One index range for each asset, whatever the statistics say.
) AS e
WHERE TRUE
