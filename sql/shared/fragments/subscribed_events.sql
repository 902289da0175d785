-- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
-- `which_events` one on the event `e`.
SELECT subscription.dag_id, e.id AS event_id, e.timestamp, subscription.route, subscription.created_at
FROM (
  {{> fragments/asset_subscriptions}}
) AS subscription
JOIN asset_event AS e ON e.asset_id = subscription.asset_id
WHERE {{which_events}}
UNION ALL
SELECT dag_id, e.id, e.timestamp, 'alias', reference.created_at
FROM dag_schedule_asset_alias_reference AS reference
JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
JOIN asset_event AS e ON e.id = emitted.event_id
WHERE {{which_dags}} AND {{which_events}}
