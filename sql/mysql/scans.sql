-- How MySQL finds and writes the rows that the rules ask for, on a plan that statistics cannot change.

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

-- name: has_later_run(dag_id, after_id, other_than)
-- Whether the Dag has another asset-triggered run with a higher id. Its latest runs are at the end of the index.
(COALESCE((
  SELECT /*+ INDEX(other idx_dag_run_dag_id) */ other.id
  FROM dag_run AS other
  WHERE other.dag_id = {{dag_id}} AND other.id <> {{other_than}} AND other.run_type = 'asset_triggered'
  ORDER BY other.dag_id DESC, other.id DESC
  LIMIT 1
), 0) > {{after_id}})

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

-- name: events_in(ranges)
-- Each row of `ranges`, with the id and timestamp of each event of its asset_id from its `since` to its `until`.
SELECT /*+ NO_MERGE(wanted) INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ wanted.*, e.id, e.timestamp
FROM (
  {{ranges}}
) AS wanted
-- Joined by a range, for the reason given in `asset_events`.
STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
  AND e.timestamp >= wanted.since AND e.timestamp <= wanted.until

-- name: alias_events(dag_id, span)
-- Ids of the events that came through one of the Dag's aliases, from `span`'s first_id to its last_id.
SELECT /*+ NO_MERGE(reached) */ DISTINCT reached.id
FROM (
  -- Joined by a range, for the reason given in `asset_events`. DISTINCT in here would undo that.
  SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
  FROM (
    {{span}}
  ) AS span
  STRAIGHT_JOIN dag_schedule_asset_alias_reference AS reference
  STRAIGHT_JOIN asset_alias_asset_event AS emitted
    ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
  WHERE reference.dag_id = {{dag_id}} AND emitted.event_id BETWEEN span.first_id AND span.last_id
) AS reached

-- name: next_alias_events(dag_id, after_id, most_events)
-- Ids of so many of the events that came through the Dag's aliases after that one. An event may be named twice.
SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL() */ emitted.event_id AS id
FROM dag_schedule_asset_alias_reference AS reference
-- Joined by a range, for the reason given in `asset_events`.
STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id >= reference.alias_id AND emitted.alias_id <= reference.alias_id
WHERE reference.dag_id = {{dag_id}} AND emitted.event_id > {{after_id}}
LIMIT {{most_events}}

-- name: aliases_exceed(dag_id, events)
-- Whether more than so many events have come through the Dag's aliases.
((
  SELECT /*+ INDEX(emitted `PRIMARY`) NO_BNL(emitted) */ 1
  FROM dag_schedule_asset_alias_reference AS reference
  STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
  WHERE reference.dag_id = {{dag_id}}
  LIMIT 1 OFFSET {{events}}
) IS NOT NULL)

-- name: all_events(lower_bound, upper_bound, at_most, if)
-- Ids of any asset's events between the bounds. Nothing is read unless `if`.
-- MySQL steps from asset to asset by itself, so it needs no recursive query.
SELECT /*+ NO_MERGE(skipping) NO_DERIVED_CONDITION_PUSHDOWN(skipping) */ skipping.id
FROM (
  -- A skip scan works on a lone table only, so this is kept apart from the query around it.
  SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id
  FROM asset_event AS e
  WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}
  LIMIT {{at_most}}
) AS skipping
WHERE {{if}}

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
STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = {{event_id}}

-- name: links_worth_counting(dag_id)
-- How many links model/plans need count in its sample of one event in 17. `has_fewer_runs` treats all above 20,000 alike.
1200

-- name: has_fewer_runs(dag_id, than)
-- Reading a run costs about five times what reading a link does. OFFSET takes only a constant.
CASE INTERVAL({{than}}, 200, 2000, 20000)
  WHEN 0 THEN FALSE
  WHEN 1 THEN (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 150) IS NULL
  WHEN 2 THEN (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 1500) IS NULL
  ELSE (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} LIMIT 1 OFFSET 15000) IS NULL
END

-- name: links_of_dag_from(dag_id, first_id)
-- Ids of the events, from `first_id` on, that the Dag's runs have.
SELECT /*+ INDEX(link `PRIMARY`) NO_BNL(link) */ link.event_id
FROM dag_run AS consumer
-- Joined by a range, for the reason given in `asset_events`.
STRAIGHT_JOIN dagrun_asset_event AS link ON link.dag_run_id >= consumer.id AND link.dag_run_id <= consumer.id
WHERE consumer.dag_id = {{dag_id}} AND link.event_id >= {{first_id}}

-- name: links_of_dag(dag_id)
-- Ids of all the events that the Dag's runs have.
SELECT /*+ INDEX(link `PRIMARY`) NO_BNL(link) */ link.event_id
FROM dag_run AS consumer
STRAIGHT_JOIN dagrun_asset_event AS link ON link.dag_run_id = consumer.id
WHERE consumer.dag_id = {{dag_id}}

-- name: queue_in_order(dag_id, condition)
-- From the FROM clause on: the Dag's queue on Airflow 3.4, oldest first.
FROM asset_dag_run_queue FORCE INDEX (PRIMARY)
WHERE target_dag_id = {{dag_id}} AND {{condition}}
ORDER BY asset_event_id

-- name: newest_queue_rows(most_rows)
-- So many of each Dag's.
SELECT queued.target_dag_id, queued.asset_id, queued.asset_event_id
FROM dag
CROSS JOIN LATERAL (
  SELECT target_dag_id, asset_id, asset_event_id
  FROM asset_dag_run_queue FORCE INDEX (PRIMARY)
  WHERE target_dag_id = dag.dag_id
  ORDER BY target_dag_id DESC, asset_event_id DESC -- Without the first, MySQL sorts them all.
  LIMIT {{most_rows}}
) AS queued

-- name: is_in(value, set)
-- Reads `set` once, into an indexed temporary table.
({{value}} IN (
  SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
    {{set}}
  ) AS members (id)
))

-- name: within_table_limit(usual, with_fewer_tables)
-- Only SQLite limits how often a CTE is named.
{{usual}}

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
STRAIGHT_JOIN asset_event AS e ON e.id = {{event_id}}

-- name: join_events_between(first_id, last_id)
-- Joins the events `e` in a range of ids.
STRAIGHT_JOIN asset_event AS e FORCE INDEX (PRIMARY) ON e.id >= {{first_id}} AND e.id <= {{last_id}}

-- name: join_aliases(event_id)
-- Joins a row `emitted` for each alias that the event came through.
STRAIGHT_JOIN asset_alias_asset_event AS emitted ON emitted.event_id = {{event_id}}

-- name: aliases_of_events(first_id, last_id)
-- (alias_id, event_id) for each alias that an event in this range came through.
SELECT /*+ INDEX(by_event idx_asset_alias_asset_event_event_id) */ alias_id, event_id
FROM asset_alias_asset_event AS by_event WHERE event_id BETWEEN {{first_id}} AND {{last_id}} LIMIT {{spelling.highest_id()}}

-- name: first_alias(event_id)
(SELECT MIN(alias_id + 0) FROM asset_alias_asset_event WHERE event_id = {{event_id}})

-- name: alias_in_order(alias_id, after_id, condition)
-- From the FROM clause on: the events `e` that came through an alias, by id.
FROM asset_alias_asset_event AS emitted FORCE INDEX (PRIMARY)
{{join_event(event_id="emitted.event_id")}}
WHERE emitted.alias_id = {{alias_id}} AND emitted.event_id > {{after_id}} AND {{condition}}
ORDER BY emitted.event_id

-- name: nth_newest_of_alias(alias_id, offset)
-- The id of the event that has so many later ones on the alias.
(
  SELECT event_id FROM asset_alias_asset_event FORCE INDEX (PRIMARY) WHERE alias_id = {{alias_id}}
  ORDER BY alias_id DESC, event_id DESC LIMIT 1 OFFSET {{offset}}
)

-- name: last_link(dag_run_id)
-- The highest id among the run's events.
(
  SELECT event_id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = {{dag_run_id}}
  ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
)

-- name: is_of_run(link_run_id, dag_run_id)
{{link_run_id}} = {{dag_run_id}}

-- name: join_links_of_run(dag_run_id)
STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = {{dag_run_id}}

-- name: insert_links(dag_run_id, events, count_into)
-- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
INSERT INTO dagrun_asset_event (dag_run_id, event_id)
SELECT {{dag_run_id}}, selected.id
FROM (
  {{events}}
) AS selected;
SET {{count_into}} = ROW_COUNT();

-- name: join_in_this_order()
-- A join that reads its left side first, where that can be asked for.
STRAIGHT_JOIN

-- name: recent_events(columns, since)
-- The events `e` of each row of `source`. It ends in its WHERE clause.
SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) NO_MERGE(source) */ {{columns}}
FROM source
-- Joined by a range, for the reason given in `scans.asset_events`.
STRAIGHT_JOIN asset_event AS e ON e.asset_id >= source.asset_id AND e.asset_id <= source.asset_id
WHERE e.timestamp > {{since}}
