-- Listings of events, by timestamp and then id. `extra` is payload() or nothing.

-- name: of_run(extra)
SELECT {{columns(extra)}}
FROM dagrun_asset_event AS link
JOIN asset_event AS e ON e.id = link.event_id
LEFT JOIN asset ON asset.id = e.asset_id
WHERE link.dag_run_id = :dag_run_id
ORDER BY e.timestamp, e.id

-- name: unlinked(extra, allowed, logged)
-- What the audit counts as stranded or skipped.
WITH {{inspect/unlinked.since_asked(allowed, logged)}}
SELECT {{columns(extra)}}, kind, is_certain AS certain, cause
FROM judged
JOIN asset_event AS e ON e.id = judged.event_id
LEFT JOIN asset ON asset.id = e.asset_id
WHERE {{inspect/unlinked.is_lost()}}
ORDER BY judged.timestamp, judged.event_id

-- name: columns(extra)
e.id,
  {{scans.iso_text(time="e.timestamp")}} AS timestamp,
  e.asset_id,
  asset.name AS asset_name,
  e.source_dag_id,
  e.source_run_id,
  e.source_task_id,
  e.source_map_index{{extra}}

-- name: payload()
, {{scans.json_text(json="e.extra")}} AS extra
