-- The routes by which an event reaches a Dag: direct, by an alias, or by a name or URI reference.

-- name: subscribed_events(which_dags, which_events)
-- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
-- `which_events` one on the event `e`.
SELECT subscription.dag_id, e.id AS event_id, e.asset_id, e.timestamp, subscription.route, subscription.created_at
FROM (
  {{rules/common.asset_subscriptions(which_dags)}}
) AS subscription
JOIN asset_event AS e ON e.asset_id = subscription.asset_id
WHERE {{which_events}}
UNION ALL
SELECT dag_id, e.id, e.asset_id, e.timestamp, 'alias', reference.created_at
FROM ({{rules/common.alias_subscriptions(which_dags)}}) AS reference
JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
JOIN asset_event AS e ON e.id = emitted.event_id
WHERE {{which_events}}

-- name: reaches(dag_id)
-- Whether the event `e` comes by any route of today's schedule.
({{scans.is_in(value="e.asset_id", set=rules/common.assets(dag_id))}} OR {{came_by_alias(dag_id, event_id="e.id")}})

-- name: came_by_alias(dag_id, event_id)
((
  SELECT 1
  FROM dag_schedule_asset_alias_reference AS by_alias
  WHERE by_alias.dag_id = {{dag_id}}
    AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = {{event_id}}) = 1
    AND {{rules/common.keeps(dag_id, kind="alias")}}
  LIMIT 1
) IS NOT NULL)

-- name: rank_of_route()
-- Of an event's routes, the one that counts has the least rank.
CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END

-- name: route_of_rank(rank)
CASE {{rank}} WHEN 1 THEN 'direct' WHEN 2 THEN 'alias' WHEN 3 THEN 'reference' END

-- name: ignored_route(route, ignores_aliases)
-- The routes that trigger a run but that Airflow's window takes no event from.
CASE
  WHEN {{route}} = 'reference' THEN 'reference_ignored'
  WHEN {{route}} = 'alias' AND {{ignores_aliases}} THEN 'alias_ignored'
END
