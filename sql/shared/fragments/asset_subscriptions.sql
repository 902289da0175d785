-- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
SELECT dag_id, asset_id, 'direct' AS route, created_at
FROM dag_schedule_asset_reference
WHERE {{which_dags}}
UNION ALL
SELECT dag_id, asset.id, 'reference', by_name.created_at
FROM dag_schedule_asset_name_reference AS by_name
JOIN asset ON asset.name = by_name.name
WHERE {{which_dags}}
UNION ALL
SELECT dag_id, asset.id, 'reference', by_uri.created_at
FROM dag_schedule_asset_uri_reference AS by_uri
JOIN asset ON asset.uri = by_uri.uri
WHERE {{which_dags}}
