-- How SQLite renders a run's events.

-- name: return_page(page)
-- An aggregate takes ORDER BY only from SQLite 3.44. It gets its rows in the window's order.
RETURN SELECT
  CASE WHEN COUNT(*) FILTER (WHERE fits AND body IS NULL) = 0
    THEN '[' || COALESCE(group_concat(body) FILTER (WHERE fits), '') || ']'
  END AS events,
  COUNT(*) FILTER (WHERE fits) AS event_count,
  MAX(id) FILTER (WHERE fits) AS last_event_id,
  COUNT(*) FILTER (WHERE NOT fits) > 0 AS more
FROM (
  {{page}}
) AS page;

-- name: bytes()
length(CAST(body AS BLOB))

-- name: events(dag_run_id, after_event_id, limit, partition_keys, timestamp, partition_key)
-- SQLite stores whatever text it is given: Python's NaN, which is not JSON, or a time in another form.
SELECT e.id,
  CASE WHEN {{is_object(text="e.extra")}}
    AND {{is_object(text="asset.extra")}}
    AND length(e.timestamp) IN (19, 26)
  THEN
    '{"asset":{"name":' || json_quote(asset.name) || ',"uri":' || json_quote(asset.uri) || ',"extra":' || asset.extra
    || '},"extra":' || e.extra
    || ',"source_task_id":' || json_quote(e.source_task_id)
    || ',"source_dag_id":' || json_quote(e.source_dag_id)
    || ',"source_run_id":' || json_quote(e.source_run_id)
    || ',"source_map_index":' || json_quote(e.source_map_index)
    || ',"source_aliases":' || {{aliases()}}
    || ',"timestamp":"' || {{timestamp}} || '"'
    || CASE WHEN {{partition_keys}} THEN ',"partition_key":' || json_quote({{partition_key}}) ELSE '' END
    || '}'
  END AS body
FROM dagrun_asset_event AS link
{{scans.join_event(event_id="link.event_id")}}
LEFT JOIN asset ON asset.id = e.asset_id
WHERE link.dag_run_id = {{dag_run_id}} AND link.event_id > {{after_event_id}}
ORDER BY link.event_id
LIMIT {{limit}}

-- name: is_object(text)
json_valid({{text}}) AND ltrim({{text}}) LIKE '{%'

-- name: aliases()
(
  SELECT json_group_array(json_object('name', alias.name))
  FROM asset_alias_asset_event AS source
  CROSS JOIN asset_alias AS alias ON alias.id = source.alias_id
  WHERE source.event_id = e.id
)
