-- What SQLite needs in order to render events. The file for PostgreSQL says what each section is for.

-- name: of_run(dag_run_id, after_event_id)
FROM dagrun_asset_event AS link
{{join_event_and_asset(event_id="link.event_id")}}
WHERE link.dag_run_id = {{dag_run_id}} AND link.event_id > {{after_event_id}}
ORDER BY link.event_id

-- name: order_of_links()
link.event_id

-- name: links_as_written(dag_run_id)
SELECT event_id AS id FROM dagrun_asset_event WHERE {{scans.is_of_run(link_run_id="dag_run_id", dag_run_id)}}

-- name: join_event_and_asset(event_id)
{{scans.join_event(event_id)}}
LEFT JOIN asset ON asset.id = e.asset_id

-- name: select_array(order)
-- An aggregate takes ORDER BY only from SQLite 3.44. It gets its rows in the window's order.
SELECT CASE WHEN COUNT(*) FILTER (WHERE fits AND body IS NULL) = 0
  THEN '[' || COALESCE(group_concat(body) FILTER (WHERE fits), '') || ']'
END

-- name: joined(item)
group_concat({{item}})

-- name: replace_placeholder(table, column, id, placeholder, text, is_done)
-- In one statement, since each copy of the text is in the caller's own memory.
UPDATE {{table}} SET {{column}} = replace({{column}}, {{placeholder}}, {{text}}) WHERE id = {{id}};
SELECT TRUE INTO {{is_done}};

-- name: most_bytes()
-- A quarter of the limit on a value, which allows for escapes.
250000000

-- name: bytes(text)
length(CAST({{text}} AS BLOB))

-- name: stored_bytes(json)
{{bytes(text=json)}}

-- name: is_object(json)
-- SQLite stores whatever text it is given, such as Python's NaN, which is not JSON.
json_valid({{json}}) AND ltrim({{json}}) LIKE '{%'

-- name: is_in_utc(time)
length({{time}}) IN (19, 26)

-- name: stored(json)
{{json}}

-- name: quoted(text)
json_quote({{text}})

-- name: number(value)
json_quote({{value}})

-- name: escaped(text)
trim(json_quote({{text}}), '"')

-- name: uuid(text)
{{text}}

-- name: uuid_text(uuid)
(
  SELECT substr(digits, 1, 8) || '-' || substr(digits, 9, 4) || '-' || substr(digits, 13, 4) || '-' || substr(digits, 17, 4) || '-' || substr(digits, 21)
  FROM (SELECT {{uuid}} AS digits)
)

-- name: asset_group()
asset."group"

-- name: aliases()
(
  SELECT json_group_array(json_object('name', alias.name))
  FROM asset_alias_asset_event AS source
  CROSS JOIN asset_alias AS alias ON alias.id = source.alias_id
  WHERE source.event_id = e.id
)
