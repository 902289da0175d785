-- How MySQL renders a run's events.

-- name: return_page(page)
-- GROUP_CONCAT would cut the text short at its limit. This one is above any max_allowed_packet, where CONCAT gives NULL.
RETURN SELECT /*+ SET_VAR(group_concat_max_len = 2000000000) */
  IF(COUNT(IF(fits AND body IS NULL, 1, NULL)) = 0,
    CONCAT('[', COALESCE(GROUP_CONCAT(IF(fits, body, NULL) ORDER BY id), ''), ']'), NULL) AS events,
  COUNT(IF(fits, 1, NULL)) AS event_count,
  MAX(IF(fits, id, NULL)) AS last_event_id,
  COUNT(IF(fits, NULL, 1)) > 0 AS more
FROM (
  {{page}}
) AS page;

-- name: bytes()
LENGTH(body)

-- name: events(dag_run_id, after_event_id, limit, partition_keys, timestamp, partition_key)
-- Joining text takes a third of the time of JSON_OBJECT.
-- JSON past max_allowed_packet joins as empty text. JSON_UNQUOTE makes it NULL instead, and changes nothing else here.
SELECT e.id,
  CASE WHEN JSON_TYPE(e.extra) = 'OBJECT' AND JSON_TYPE(asset.extra) = 'OBJECT' THEN CONCAT(
    '{"asset":{"name":', JSON_QUOTE(asset.name), ',"uri":', JSON_QUOTE(asset.uri), ',"extra":', JSON_UNQUOTE(asset.extra),
    '},"extra":', JSON_UNQUOTE(e.extra),
    ',"source_task_id":', {{json(value="e.source_task_id")}},
    ',"source_dag_id":', {{json(value="e.source_dag_id")}},
    ',"source_run_id":', {{json(value="e.source_run_id")}},
    ',"source_map_index":', COALESCE(e.source_map_index, 'null'),
    ',"source_aliases":', {{aliases()}},
    ',"timestamp":"', {{timestamp}}, '"',
    IF({{partition_keys}}, CONCAT(',"partition_key":', {{json(value=partition_key)}}), ''),
    '}'
  ) END AS body
FROM dagrun_asset_event AS link FORCE INDEX (PRIMARY)
{{scans.join_event(event_id="link.event_id")}}
LEFT JOIN asset FORCE INDEX (PRIMARY) ON asset.id = e.asset_id
WHERE link.dag_run_id = {{dag_run_id}} AND link.event_id > {{after_event_id}}
ORDER BY link.event_id
LIMIT {{limit}}

-- name: json(value)
COALESCE(JSON_QUOTE({{value}}), 'null')

-- name: aliases()
(
  SELECT JSON_UNQUOTE(COALESCE(JSON_ARRAYAGG(JSON_OBJECT('name', alias.name)), JSON_ARRAY()))
  FROM asset_alias_asset_event AS source
  STRAIGHT_JOIN asset_alias AS alias FORCE INDEX (PRIMARY) ON alias.id = source.alias_id
  WHERE source.event_id = e.id
)
