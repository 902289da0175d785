-- How SQLite finds and writes the rows that the rules ask for, on a plan that statistics cannot change.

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

-- name: has_later_run(dag_id, after_id, other_than)
-- Whether the Dag has another asset-triggered run with a higher id.
EXISTS (
  SELECT 1 FROM dag_run AS other
  WHERE other.dag_id = {{dag_id}} AND other.run_type = 'asset_triggered' AND other.id > {{after_id}} AND other.id <> {{other_than}}
)

-- name: asset_events(assets, lower_bound, upper_bound)
-- (id, timestamp) of the events of `assets` between the bounds.
SELECT e.id, e.timestamp
FROM (
  {{assets}}
) AS wanted
-- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}

-- name: events_in(ranges)
-- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
SELECT wanted.*, e.id, e.timestamp
FROM (
  {{ranges}}
) AS wanted
CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until

-- name: alias_events(dag_id, span)
-- Ids of the events that came through one of the Dag's aliases, from `span`'s first_id to its last_id.
SELECT DISTINCT emitted.event_id AS id
FROM (
  {{span}}
) AS span
CROSS JOIN dag_schedule_asset_alias_reference AS reference
CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
WHERE reference.dag_id = {{dag_id}} AND emitted.event_id BETWEEN span.first_id AND span.last_id

-- name: next_alias_events(dag_id, after_id, most_events)
-- Ids of so many of the events that came through the Dag's aliases after that one. An event may be named twice.
SELECT emitted.event_id AS id
FROM dag_schedule_asset_alias_reference AS reference
CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
WHERE reference.dag_id = {{dag_id}} AND emitted.event_id > {{after_id}}
LIMIT {{most_events}}

-- name: aliases_exceed(dag_id, events)
-- Whether more than so many events have come through the Dag's aliases.
((
  SELECT 1
  FROM dag_schedule_asset_alias_reference AS reference
  CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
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
  -- SQLite would take every step before it looked at a condition further out.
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
  WHERE link.event_id = {{event_id}}
    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = {{dag_id}}
  ORDER BY link.event_id
  LIMIT 1
) IS NOT NULL)

-- name: join_links(event_id)
CROSS JOIN dagrun_asset_event AS link ON link.event_id = {{event_id}}

-- name: links_worth_counting(dag_id)
-- How many links model/plans need count in its sample of one event in 17. Reading 17 times 120 links costs more than
-- reading a thousand runs, so more would not change its choice. For a Dag with more runs there is no limit.
CASE WHEN (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1000) IS NULL THEN 120 ELSE -1 END

-- name: has_fewer_runs(dag_id, than)
-- Reading a run costs about twice what reading a link does.
(SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET {{than}} / 2) IS NULL

-- name: links_of_dag_from(dag_id, first_id)
-- Ids of the events, from `first_id` on, that the Dag's runs have.
{{links_of_dag(dag_id)}} AND link.event_id >= {{first_id}}

-- name: links_of_dag(dag_id)
-- Ids of all the events that the Dag's runs have.
SELECT link.event_id
FROM dag_run AS consumer
CROSS JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
WHERE consumer.dag_id = {{dag_id}}

-- name: queue_in_order(dag_id, condition)
-- From the FROM clause on: the Dag's queue on Airflow 3.4, oldest first.
FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id}} AND {{condition}}
ORDER BY asset_event_id

-- name: newest_queue_rows(most_rows)
-- So many of each Dag's.
SELECT queued.target_dag_id, queued.asset_id, queued.asset_event_id
FROM dag
CROSS JOIN asset_dag_run_queue AS queued ON queued.target_dag_id = dag.dag_id AND queued.asset_event_id > COALESCE((
  SELECT asset_event_id FROM asset_dag_run_queue WHERE target_dag_id = dag.dag_id
  ORDER BY asset_event_id DESC LIMIT 1 OFFSET {{most_rows}}
), 0)

-- name: is_in(value, set)
-- Reads `set` once, into a temporary index.
({{value}} IN (
  {{set}}
))

-- name: within_table_limit(usual, with_fewer_tables)
-- From 3.54 a statement may name 1,000 tables, and a CTE's count again at each mention.
-- `with_fewer_tables` gives the same answer with fewer mentions, and may read more.
{{with_fewer_tables}}

-- name: without(ids, set)
-- Those of `ids` that are not in `set`, for when both may be long.
SELECT kept.id
FROM (
  {{ids}}
) AS kept
WHERE NOT {{is_in(value="kept.id", set)}}

-- name: events_of(ids)
-- For a FROM clause: the events `e` that the query `ids` names, each found by its key.
(
  {{ids}}
) AS wanted
{{join_event(event_id="wanted.id")}}

-- name: join_event(event_id)
-- Joins the event `e` by its key, and never the other way round.
CROSS JOIN asset_event AS e ON e.id = {{event_id}}

-- name: join_events_between(first_id, last_id)
-- Joins the events `e` in a range of ids.
CROSS JOIN asset_event AS e ON e.id BETWEEN {{first_id}} AND {{last_id}}

-- name: join_aliases(event_id)
-- Joins a row `emitted` for each alias that the event came through.
CROSS JOIN asset_alias_asset_event AS emitted ON emitted.event_id = {{event_id}}

-- name: aliases_of_events(first_id, last_id)
-- (alias_id, event_id) for each alias that an event in this range came through.
SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN {{first_id}} AND {{last_id}} ORDER BY event_id LIMIT -1

-- name: first_alias(event_id)
(SELECT MIN(alias_id + 0) FROM asset_alias_asset_event WHERE event_id = {{event_id}})

-- name: alias_in_order(alias_id, after_id, condition)
-- From the FROM clause on: the events `e` that came through an alias, by id.
FROM asset_alias_asset_event AS emitted
{{join_event(event_id="emitted.event_id")}}
WHERE emitted.alias_id = {{alias_id}} AND emitted.event_id > {{after_id}} AND {{condition}}
ORDER BY emitted.event_id

-- name: nth_newest_of_alias(alias_id, offset)
-- The id of the event that has so many later ones on the alias.
(SELECT event_id FROM asset_alias_asset_event WHERE alias_id = {{alias_id}} ORDER BY event_id DESC LIMIT 1 OFFSET {{offset}})

-- name: last_link(dag_run_id)
-- The highest id among the run's events.
(SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = {{dag_run_id}})

-- name: is_of_run(link_run_id, dag_run_id)
-- Where statistics say that one run has all the links, SQLite would scan them.
unlikely({{link_run_id}} = {{dag_run_id}})

-- name: join_links_of_run(dag_run_id)
CROSS JOIN dagrun_asset_event AS link ON {{is_of_run(link_run_id="link.dag_run_id", dag_run_id)}}

-- name: insert_links(dag_run_id, events, count_into)
-- Writes the rule's events and counts them. Airflow reads links back in key order, so nothing is sorted.
INSERT INTO dagrun_asset_event (dag_run_id, event_id)
SELECT {{dag_run_id}}, selected.id
FROM (
  {{events}}
) AS selected;
SELECT changes() INTO {{count_into}};

-- name: join_in_this_order()
-- A join that reads its left side first, where that can be asked for.
CROSS JOIN

-- name: recent_events(columns, since)
-- The events `e` of each row of `source`. It ends in its WHERE clause.
SELECT {{columns}}
FROM source
CROSS JOIN asset_event AS e ON e.asset_id = source.asset_id
WHERE e.timestamp > {{since}}
