-- Events that were owed when their asset left the Dag's schedule. Airflow deletes their queue rows, so only the mark shows them.

-- name: events(which_dags)
-- (dag_id, id, timestamp) of those assets' events, from the mark up to the Dag's next version. It ends in its WHERE clause.
SELECT e.dag_id, e.id, e.timestamp
FROM (
  {{scans.events_in(ranges=ranges(which_dags))}}
) AS e
WHERE NOT {{model/subscriptions.came_by_alias(dag_id="e.dag_id", event_id="e.id")}}

-- name: ranges(which_dags)
-- A Dag whose file is broken has no schedule rows, but may come back.
SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
  (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
FROM (
  SELECT dag_id, NOT {{spelling.has_member(json="asset_expression", path="asset")}} AS has_no_asset,
    NOT {{spelling.has_member(json="asset_expression", path="asset_ref.name")}} AS has_no_name, NOT {{spelling.has_member(json="asset_expression", path="asset_ref.uri")}} AS has_no_uri
  FROM dag
  WHERE {{which_dags}} AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
  LIMIT {{spelling.highest_id()}} -- So that the condition is read once for a Dag, and not for each of its assets.
) AS dags
{{scans.join_in_this_order()}} asset_link_mark AS mark ON mark.dag_id = dags.dag_id
{{spelling.join_numbers(array="mark.asset_ids")}}
WHERE (has_no_asset OR NOT EXISTS (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value))
  AND NOT EXISTS (
    SELECT 1 FROM asset
    WHERE asset.id = listed.value AND (
      (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
      OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
    )
  )

-- name: still_waiting(dag_id)
{{events(which_dags="dag_id = {{dag_id}}")}}
  AND {{model/mark.state(dag_id, event_id="e.id", event_at="e.timestamp")}} = 'waiting' AND NOT {{model/runs.is_consumed(dag_id)}}
