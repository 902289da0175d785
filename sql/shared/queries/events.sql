SELECT
  e.id,
  {{> fragments/iso_text time="e.timestamp"}} AS timestamp,
  e.asset_id,
  asset.name AS asset_name,
  e.source_dag_id,
  e.source_run_id,
  e.source_task_id,
  e.source_map_index
FROM dagrun_asset_event AS link
JOIN asset_event AS e ON e.id = link.event_id
LEFT JOIN asset ON asset.id = e.asset_id
WHERE link.dag_run_id = :dag_run_id
ORDER BY e.timestamp, e.id
