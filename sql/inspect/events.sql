-- Listings of events, by timestamp and then id.

-- name: of_run()
SELECT {{columns()}} {{payload()}}
FROM dagrun_asset_event AS link
JOIN asset_event AS e ON e.id = link.event_id
LEFT JOIN asset ON asset.id = e.asset_id
WHERE link.dag_run_id = :dag_run_id
ORDER BY e.timestamp, e.id

-- name: unlinked()
-- What the audit counts as stranded or skipped.
WITH {{inspect/inferred/unlinked.since_asked()}}
SELECT {{columns()}}, kind, is_certain AS certain, cause {{payload()}}
FROM judged
JOIN asset_event AS e ON e.id = judged.event_id
LEFT JOIN asset ON asset.id = e.asset_id
WHERE {{inspect/inferred/unlinked.is_lost()}}
ORDER BY judged.timestamp, judged.event_id

-- name: columns()
e.id,
  {{times.iso_text(time="e.timestamp")}} AS timestamp,
  e.asset_id,
  asset.name AS asset_name,
  e.source_dag_id,
  e.source_run_id,
  e.source_task_id,
  e.source_map_index

-- name: payload()
/* if extra */, {{spelling.json_text(json="e.extra")}} AS extra /* end extra */
