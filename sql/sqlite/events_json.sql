-- name: routine()
-- Returns a page of a run's events as a JSON array, in the shape that Airflow gives a task. Pages go by event id.
-- `events` is NULL if the page has one that Airflow would not pass on as it is stored. Writes nothing and locks nothing.
{{guards.require_id(argument="dag_run_id")}}
{{guards.require_id(argument="after_event_id")}}
{{guards.require_id(argument="max_events")}}
SELECT 'AL002' AS error_code, 'AL002: max_events must be from 1 to 10000' AS error_message
WHERE CAST(:max_events AS INTEGER) NOT BETWEEN 1 AND 10000;
{{guards.require_boolean(argument="partition_keys")}}
SELECT 'AL001' AS error_code, 'AL001: no Dag run has id ' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = :dag_run_id);

-- An aggregate takes ORDER BY only from SQLite 3.44. It gets its rows in the window's order.
SELECT
  CASE WHEN COUNT(*) FILTER (WHERE fits AND body IS NULL) = 0
    THEN '[' || COALESCE(group_concat(body) FILTER (WHERE fits), '') || ']'
  END AS events,
  COUNT(*) FILTER (WHERE fits) AS event_count,
  MAX(id) FILTER (WHERE fits) AS last_event_id,
  COUNT(*) FILTER (WHERE NOT fits) > 0 AS more
FROM (
  {{rules/events_json.page(events=events(), max_events="CAST(:max_events AS INTEGER)", bytes="length(CAST(body AS BLOB))")}}
) AS page;

-- name: events()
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
    || ',"timestamp":"' || {{rules/events_json.timestamp()}} || '"'
    || CASE WHEN :partition_keys THEN ',"partition_key":' || json_quote({{rules/events_json.partition_key()}}) ELSE '' END
    || '}'
  END AS body
FROM dagrun_asset_event AS link
{{scans.join_event(event_id="link.event_id")}}
LEFT JOIN asset ON asset.id = e.asset_id
WHERE link.dag_run_id = :dag_run_id AND link.event_id > :after_event_id
ORDER BY link.event_id
LIMIT :max_events + 1

-- name: is_object(text)
json_valid({{text}}) AND ltrim({{text}}) LIKE '{%'

-- name: aliases()
(
  SELECT json_group_array(json_object('name', alias.name))
  FROM asset_alias_asset_event AS source
  CROSS JOIN asset_alias AS alias ON alias.id = source.alias_id
  WHERE source.event_id = e.id
)
