-- What PostgreSQL needs in order to render events.

-- name: of_run(dag_run_id, after_event_id)
-- From the FROM clause on: a run's events by id, each with its asset.
FROM dagrun_asset_event AS link
{{join_event_and_asset(event_id="link.event_id")}}
-- Only the primary key has this order. With `dag_run_id =`, the index of all runs' events would have it too.
WHERE (link.dag_run_id, link.event_id) > ({{dag_run_id}}, {{after_event_id}}) AND link.dag_run_id <= {{dag_run_id}}
ORDER BY link.dag_run_id, link.event_id

-- name: order_of_links()
-- Here Airflow tends to read links back in the order written, which is that of their events' timestamps.
link.ctid

-- name: links_as_written(dag_run_id)
SELECT event_id AS id FROM dagrun_asset_event AS link WHERE dag_run_id = {{dag_run_id}} ORDER BY {{order_of_links()}} OFFSET 0

-- name: join_event_and_asset(event_id)
-- OFFSET 0 keeps each look-up a probe by key.
CROSS JOIN LATERAL (SELECT * FROM asset_event WHERE id = {{event_id}} OFFSET 0) AS e
LEFT JOIN LATERAL (SELECT * FROM asset WHERE id = e.asset_id OFFSET 0) AS asset ON TRUE

-- name: select_array(order)
-- The start of a query over a page. The array is NULL if an event that fits has no body.
SELECT CASE WHEN count(*) FILTER (WHERE fits AND body IS NULL) = 0
  THEN concat('[', string_agg(body, ',' ORDER BY {{order}}) FILTER (WHERE fits), ']')
END

-- name: joined(item)
-- An aggregate, with commas.
string_agg({{item}}, ',')

-- name: replace_placeholder(table, column, id, placeholder, text, is_done)
-- In a row's JSON. It sets the variable `is_done` unless the result is too large.
BEGIN
  UPDATE {{table}} SET {{column}} = replace({{column}}::text, {{placeholder}}, {{text}})::jsonb WHERE id = {{id}};
  {{is_done}} := TRUE;
EXCEPTION WHEN program_limit_exceeded THEN NULL;
END;

-- name: most_bytes()
-- Of one JSON value.
268435455

-- name: bytes(text)
octet_length({{text}})

-- name: stored_bytes(json)
octet_length({{json}}::text)

-- name: is_object(json)
json_typeof({{json}}::json) = 'object'

-- name: is_in_utc(time)
TRUE

-- name: stored(json)
{{json}}

-- name: quoted(text)
COALESCE(to_json({{text}}), 'null')

-- name: number(value)
{{quoted(text=value)}}

-- name: escaped(text)
-- A JSON object's text, as it stands inside a JSON string.
btrim(to_json({{text}})::text, '"')

-- name: uuid(text)
CAST({{text}} AS uuid)

-- name: uuid_text(uuid)
{{uuid}}

-- name: asset_group()
asset."group"

-- name: aliases()
array_to_json(ARRAY(
  SELECT json_build_object('name', (SELECT name FROM asset_alias WHERE id = source.alias_id))
  FROM asset_alias_asset_event AS source
  WHERE source.event_id = e.id
))
