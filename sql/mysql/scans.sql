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

-- name: has_run_between(dag_id, after_id, before_id)
-- Whether the Dag has an asset-triggered run whose id lies between. Its latest runs are at the end of the index.
((
  SELECT /*+ INDEX(other idx_dag_run_dag_id) */ other.id
  FROM dag_run AS other
  WHERE other.dag_id = {{dag_id}} AND other.id < {{before_id}} AND other.run_type = 'asset_triggered'
  ORDER BY other.dag_id DESC, other.id DESC
  LIMIT 1
) > {{after_id}})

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
-- A seventeenth of the most that `has_fewer_runs` tells apart.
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

-- name: again(cte, most_of_it)
-- MySQL plans a CTE afresh for each mention, which costs more than a small link does.
{{most_of_it}}

-- name: sparingly(usual, instead)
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

-- name: then()
-- A join that reads its left side first, where that can be asked for.
STRAIGHT_JOIN

-- name: json_list(item)
-- An aggregate: a JSON array, as text.
COALESCE(CAST(JSON_ARRAYAGG({{item}}) AS CHAR CHARACTER SET utf8mb4), '[]')

-- name: json_tuple(items)
JSON_ARRAY({{items}})

-- name: in_utc()
-- For after a statement's verb, as in `read_bounds`.
/*+ SET_VAR(time_zone = '+00:00') */

-- name: keep_conditions_outside()
-- For after SELECT. When it prepares a statement again, as after FLUSH TABLES, MySQL crashes
-- if it pushes a condition on a routine's variable down into a UNION.
/*+ NO_DERIVED_CONDITION_PUSHDOWN() */

-- name: now()
NOW(6)

-- name: beginning_of_time()
-- The least TIMESTAMP. In strict mode, comparing the column with anything earlier fails an INSERT.
TIMESTAMP '1970-01-01 00:00:01.000000'

-- name: end_of_time()
-- The greatest TIMESTAMP. In strict mode, comparing the column with anything later fails an INSERT.
TIMESTAMP '2038-01-19 03:14:07.999999'

-- name: just_before(time)
{{time}} - INTERVAL 1 MICROSECOND

-- name: just_after(time)
{{time}} + INTERVAL 1 MICROSECOND

-- name: seconds_before(time, seconds)
{{time}} - INTERVAL {{seconds}} SECOND

-- name: last_sparing_cutoff(time)
-- The latest cut-off at which `airflow db clean` keeps a row of that time.
{{time}}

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
