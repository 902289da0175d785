-- How PostgreSQL reads JSON, and joins and matches text. A list that a caller binds is a JSON array.

-- name: json(value)
CAST({{value}} AS jsonb)

-- name: items(array)
-- For a FROM clause: a row `listed` for each item, which is `listed.value`.
jsonb_array_elements({{json(value=array)}}) WITH ORDINALITY AS listed (value, place)

-- name: item_place()
listed.place

-- name: item_text()
(listed.value #>> '{}')

-- name: numbers(array)
SELECT CAST(listed.value AS bigint) AS id FROM {{items(array)}}

-- name: numbers_in_order(array)
SELECT CAST(listed.value AS bigint) AS id, listed.place FROM {{items(array)}}

-- name: each_once(ids)
SELECT DISTINCT id FROM (
  {{ids}}
) AS given

-- name: join_numbers(array)
-- Joins a row `listed` for each of them, which is `listed.value`.
CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements({{json(value=array)}}) AS item) AS listed

-- name: join_members(json, key)
-- Joins a row `listed` for each member of that name, at any depth.
CROSS JOIN jsonb_path_query({{json(value=json)}}, 'strict $.**.{{key}}') AS listed (value)

-- name: length(array)
jsonb_array_length({{array}})

-- name: member(object, key)
({{object}} -> '{{key}}')

-- name: member_text(object, key)
({{object}} ->> '{{key}}')

-- name: long_text(text)
-- The first row of a recursive query sets each column's type.
CAST({{text}} AS text)

-- name: joined(left, right)
{{left}} || {{right}}

-- name: comma_list(number)
-- An aggregate, for a message.
string_agg(CAST({{number}} AS text), ', ' ORDER BY {{number}})

-- name: widened(column)
{{column}}

-- name: as_airflows(text)
{{text}}

-- name: matches(text, pattern)
-- Only * is special in `pattern`, and case counts.
{{text}} LIKE REPLACE(REPLACE(REPLACE(REPLACE({{pattern}}, '!', '!!'), '%', '!%'), '_', '!_'), '*', '%') ESCAPE '!'

-- name: count_in(text)
-- The whole number that the text is, or NULL.
CASE WHEN {{text}} ~ '^[0-9]{1,9}$' THEN CAST({{text}} AS integer) END

-- name: has_second_item(json, key)
-- Whether a list of that name, at any depth, has more than one.
jsonb_path_exists({{json(value=json)}}, '$.**.{{key}}[1]')

-- name: has_member(json, path)
-- Whether a member of that name, or dotted path, is there at any depth. NULL if `json` is. It reads the text, since
-- parsing a wide Dag's for each of its assets would be slow. Only a key's closing quote is followed by a colon.
(strpos(CASE WHEN '{{path}}' LIKE '%.%' THEN replace(CAST({{json}} AS text), ' ', '') ELSE CAST({{json}} AS text) END,
  '"' || replace('{{path}}', '.', '":{"') || '":') > 0)

-- name: json_list(item)
-- An aggregate: a JSON array, as text.
COALESCE(json_agg({{item}})::text, '[]')

-- name: json_tuple(items)
json_build_array({{items}})

-- name: json_text(json)
CAST({{json}} AS text)

-- name: json_lists(json, text)
-- Whether a JSON array has the string.
(CAST({{json}} AS jsonb) @> to_jsonb({{text}}))

-- name: highest_id()
-- Stands for "no limit".
9223372036854775807

-- name: contains(text, pattern)
-- `pattern` is a regular expression, in which case does not count.
{{text}} ~* {{pattern}}
