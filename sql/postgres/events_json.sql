-- How PostgreSQL renders a run's events.

-- name: return_page(page)
-- Here Airflow tends to read links back in the order written, which is that of their events' timestamps.
RETURN SELECT
  CASE WHEN count(*) FILTER (WHERE fits AND body IS NULL) = 0
    THEN concat('[', string_agg(body, ',' ORDER BY written) FILTER (WHERE fits), ']')
  END,
  count(*) FILTER (WHERE fits),
  max(id) FILTER (WHERE fits),
  count(*) FILTER (WHERE NOT fits) > 0
FROM (
  {{page}}
) AS page;

-- name: bytes()
octet_length(body)

-- name: events(dag_run_id, after_event_id, limit, partition_keys, timestamp, partition_key)
-- Joining text takes half the time of json_build_object, and passes `extra` on as it is stored.
SELECT e.id, link.ctid AS written,
  CASE WHEN json_typeof(e.extra::json) = 'object' AND json_typeof(asset.extra::json) = 'object' THEN concat(
    '{"asset":{"name":', to_json(asset.name), ',"uri":', to_json(asset.uri), ',"extra":', asset.extra,
    '},"extra":', e.extra,
    ',"source_task_id":', {{json(value="e.source_task_id")}},
    ',"source_dag_id":', {{json(value="e.source_dag_id")}},
    ',"source_run_id":', {{json(value="e.source_run_id")}},
    ',"source_map_index":', {{json(value="e.source_map_index")}},
    ',"source_aliases":', {{aliases()}},
    ',"timestamp":"', {{timestamp}}, '"',
    CASE WHEN {{partition_keys}} THEN concat(',"partition_key":', {{json(value=partition_key)}}) END,
    '}'
  ) END AS body
FROM dagrun_asset_event AS link
-- OFFSET 0 keeps each look-up a probe by key.
CROSS JOIN LATERAL (SELECT * FROM asset_event WHERE id = link.event_id OFFSET 0) AS e
LEFT JOIN LATERAL (SELECT * FROM asset WHERE id = e.asset_id OFFSET 0) AS asset ON TRUE
-- Only the primary key has this order. With `dag_run_id =`, the index of all runs' events would have it too.
WHERE (link.dag_run_id, link.event_id) > ({{dag_run_id}}, {{after_event_id}}) AND link.dag_run_id <= {{dag_run_id}}
ORDER BY link.dag_run_id, link.event_id
LIMIT {{limit}}

-- name: json(value)
COALESCE(to_json({{value}}), 'null')

-- name: aliases()
array_to_json(ARRAY(
  SELECT json_build_object('name', (SELECT name FROM asset_alias WHERE id = source.alias_id))
  FROM asset_alias_asset_event AS source
  WHERE source.event_id = e.id
))
