-- Listings of events, by timestamp and then id.

-- name: of_run()
SELECT {{columns()}} {{payload()}}
FROM dagrun_asset_event AS link
JOIN asset_event AS e ON e.id = link.event_id
LEFT JOIN asset ON asset.id = e.asset_id
WHERE link.dag_run_id = :dag_run_id
ORDER BY e.timestamp, e.id

-- name: first_page_of_dag()
/* if page_end */ {{in_order_of_time(ids=inspect/selection.first_page())}} /* end page_end */

-- name: rest_of_dag()
{{in_order_of_time(ids=inspect/selection.other_pages())}}

-- name: in_order_of_time(ids)
{{with_fates(ids, more_columns="", order="selected.timestamp, selected.id")}}

-- name: with_fates(ids, more_columns, order)
SELECT {{columns()}}, fate,
  (SELECT run_id FROM dag_run WHERE id = (
    SELECT MAX(link.dag_run_id) {{model/runs.links_of_event(dag_id=":dag_id", event_id="e.id", that="TRUE")}}
  )) AS run_id
  {{more_columns}} {{payload()}}
FROM (
  {{inspect/selection.among(ids)}}
) AS selected
{{events_json.join_event_and_asset(event_id="selected.id")}}
ORDER BY {{order}}

-- name: unlinked()
-- What the audit counts as stranded or skipped.
WITH {{inspect/inferred/unlinked.since_asked()}}
SELECT {{columns()}}, kind, is_certain AS certain, cause {{payload()}}
FROM judged
JOIN asset_event AS e ON e.id = judged.event_id
LEFT JOIN asset ON asset.id = e.asset_id
WHERE {{inspect/inferred/unlinked.is_lost()}} AND {{inspect/selection.is_asked(event_id="e.id", time="e.timestamp")}}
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
