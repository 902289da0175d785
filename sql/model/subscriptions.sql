-- Which events are meant for a Dag. It subscribes to an asset directly, through an alias, or by a name or URI reference.
-- Each of those routes has a table of schedule rows, whose created_at says since when.

-- name: condition_has(dag_id, kind)
-- Whether the Dag's condition has an asset, alias, asset_ref.name or asset_ref.uri, as `kind` says. Airflow may keep the schedule
-- rows of a kind after the Dag has dropped its last one, but the condition is right. A constant `dag_id` has this asked only once.
((SELECT {{spelling.has_member(json="asset_expression", path=kind)}} FROM dag AS defined WHERE defined.dag_id = {{dag_id}}) IS NOT FALSE)

-- name: condition_has_kind(dag_id, column)
-- The same, for the kind that a column names.
CASE {{column}}
  WHEN 'asset' THEN {{condition_has(dag_id, kind="asset")}}
  WHEN 'alias' THEN {{condition_has(dag_id, kind="alias")}}
  WHEN 'name' THEN {{condition_has(dag_id, kind="asset_ref.name")}}
  WHEN 'uri' THEN {{condition_has(dag_id, kind="asset_ref.uri")}}
  ELSE TRUE
END

-- name: to_assets(which_dags, dag_id)
-- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
-- `dag_id` is the Dag if there is only one, and otherwise scheduled.dag_id.
SELECT dag_id, asset_id, 'direct' AS route, created_at
FROM dag_schedule_asset_reference AS scheduled
WHERE {{which_dags}} AND {{condition_has(dag_id, kind="asset")}}
UNION ALL
SELECT dag_id, asset.id, 'reference', scheduled.created_at
FROM dag_schedule_asset_name_reference AS scheduled
JOIN asset ON asset.name = scheduled.name
WHERE {{which_dags}} AND {{condition_has(dag_id, kind="asset_ref.name")}}
UNION ALL
SELECT dag_id, asset.id, 'reference', scheduled.created_at
FROM dag_schedule_asset_uri_reference AS scheduled
JOIN asset ON asset.uri = scheduled.uri
WHERE {{which_dags}} AND {{condition_has(dag_id, kind="asset_ref.uri")}}

-- name: to_aliases(which_dags)
SELECT dag_id, alias_id, created_at
FROM dag_schedule_asset_alias_reference AS scheduled
WHERE {{which_dags}} AND {{condition_has(dag_id="scheduled.dag_id", kind="alias")}}

-- name: assets(dag_id)
-- The assets in the Dag's schedule, and those that it refers to by name or URI.
SELECT DISTINCT asset_id
FROM (
  {{to_assets(which_dags="dag_id = {{dag_id}}", dag_id)}}
) AS subscription

-- name: direct_assets(dag_id)
-- Those that Airflow's own rules take the Dag to be scheduled on.
SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = {{dag_id}}

-- name: assets_of_aliases(dag_id)
-- Those that the Dag's aliases have stood for.
SELECT DISTINCT resolved.asset_id
FROM ({{to_aliases(which_dags="dag_id = {{dag_id}}")}}) AS by_alias
JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id

-- name: schedule_rows(which_dags)
-- With any that Airflow has left behind.
SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE {{which_dags}}
UNION ALL
SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE {{which_dags}}
UNION ALL
SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE {{which_dags}}
UNION ALL
SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE {{which_dags}}

-- name: oldest_row_at(dag_id)
-- When the oldest of the Dag's schedule rows was made.
(
  SELECT MIN(created_at)
  FROM (
    {{schedule_rows(which_dags="dag_id = {{dag_id}}")}}
  ) AS schedule_row
  WHERE {{condition_has_kind(dag_id, column="kind")}}
)

-- name: since(dag_id)
-- When the Dag subscribed. Airflow makes the schedule rows anew after a Dag's file was broken, but leaves
-- its definition and its queue rows, so those may show an earlier time.
(
  SELECT MIN(since)
  FROM (
    SELECT {{oldest_row_at(dag_id)}} AS since
    /* if may_read_versions */
    UNION ALL
    SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = {{dag_id}}) >= {{oldest_row_at(dag_id)}}) IS NOT TRUE
      THEN {{last_redefined_at(dag_id)}} END
    /* end may_read_versions */
    UNION ALL
    SELECT {{times.just_before(time=event_that_queued(queue_row="queued"))}}
    FROM (
      SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} GROUP BY asset_id
    ) AS queued
    WHERE queued.created_at < {{oldest_row_at(dag_id)}}
  ) AS signs
)

-- name: last_redefined_at(dag_id)
-- The Dag has had today's schedule since then. Before 3.4 this reads the whole table, so ask it seldom.
(SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = {{dag_id}})

-- name: event_that_queued(queue_row)
-- Its timestamp. Airflow writes an event, and then its queue row.
(SELECT MAX(timestamp) FROM asset_event WHERE asset_id = {{queue_row}}.asset_id AND timestamp <= {{queue_row}}.created_at)

-- name: events(which_dags, which_events)
-- A row for each route by which an event reaches a Dag. `which_events` is a condition on the event `e`.
SELECT subscription.dag_id, e.id AS event_id, e.asset_id, e.timestamp, subscription.route, subscription.created_at
FROM (
  {{to_assets(which_dags, dag_id="scheduled.dag_id")}}
) AS subscription
JOIN asset_event AS e ON e.asset_id = subscription.asset_id
WHERE {{which_events}}
UNION ALL
SELECT dag_id, e.id, e.asset_id, e.timestamp, 'alias', reference.created_at
FROM ({{to_aliases(which_dags)}}) AS reference
JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
JOIN asset_event AS e ON e.id = emitted.event_id
WHERE {{which_events}}

-- name: events_between(dag_id, assets, lower_bound, upper_bound)
-- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
-- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
{{scans.asset_events(assets, lower_bound, upper_bound)}}
UNION ALL
SELECT e.id, e.timestamp
FROM {{scans.events_of(ids=scans.alias_events(dag_id, span=model/plans.alias_span(dag_id, lower_bound, upper_bound)))}}
WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}
  AND e.asset_id NOT IN (
    {{assets}}
  )

-- name: reaches(dag_id)
-- Whether the event `e` comes by any route of today's schedule.
({{scans.is_in(value="e.asset_id", set=assets(dag_id))}} OR {{came_by_alias(dag_id, event_id="e.id")}})

-- name: was_subscribed(dag_id)
-- Whether the event `e` comes by a route whose schedule row is older than it.
(
  (
    SELECT 1 FROM ({{to_assets(which_dags="dag_id = {{dag_id}}", dag_id)}}) AS way
    WHERE way.asset_id = e.asset_id AND way.created_at < e.timestamp
    LIMIT 1
  ) IS NOT NULL
  OR {{came_by_alias_that(dag_id, event_id="e.id", condition="by_alias.created_at < e.timestamp")}}
)

-- name: came_by_alias(dag_id, event_id)
{{came_by_alias_that(dag_id, event_id, condition="TRUE")}}

-- name: came_by_alias_that(dag_id, event_id, condition)
-- `condition` is on the schedule row `by_alias`.
((
  SELECT 1
  FROM dag_schedule_asset_alias_reference AS by_alias
  WHERE by_alias.dag_id = {{dag_id}} AND {{condition}}
    AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = {{event_id}}) = 1
    AND {{condition_has(dag_id, kind="alias")}}
  LIMIT 1
) IS NOT NULL)

-- name: has_its_asset()
-- Of the event `e`. No task can start with one whose asset is gone, and a queue row needs one.
(SELECT 1 FROM asset WHERE id = e.asset_id) = 1

-- name: rank_of_route()
-- Of an event's routes, the one that counts has the least rank.
CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END

-- name: route_of_rank(rank)
CASE {{rank}} WHEN 1 THEN 'direct' WHEN 2 THEN 'alias' WHEN 3 THEN 'reference' END

-- name: needs_several_assets(dag_id)
-- Whether the Dag's condition has an AND.
(SELECT {{spelling.has_second_item(json="asset_expression", key="all")}} FROM dag AS asked WHERE asked.dag_id = {{dag_id}})
