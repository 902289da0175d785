-- How MySQL reads JSON, and joins and matches text. A list that a caller binds is a JSON array.

-- name: json(value)
CAST({{value}} AS JSON)

-- name: items(array)
-- For a FROM clause: a row `listed` for each item, which is `listed.value`.
JSON_TABLE({{array}}, '$[*]' COLUMNS (value JSON PATH '$', place FOR ORDINALITY)) AS listed

-- name: item_place()
listed.place

-- name: item_text()
JSON_UNQUOTE(listed.value)

-- name: numbers(array)
SELECT listed.id FROM JSON_TABLE({{array}}, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed

-- name: numbers_in_order(array)
SELECT listed.id, listed.place FROM JSON_TABLE({{array}}, '$[*]' COLUMNS (id BIGINT PATH '$', place FOR ORDINALITY)) AS listed

-- name: each_once(ids)
SELECT DISTINCT id FROM (
  {{ids}}
) AS given

-- name: join_numbers(array)
-- Joins a row `listed` for each of them, which is `listed.value`.
CROSS JOIN JSON_TABLE({{array}}, '$[*]' COLUMNS (value BIGINT PATH '$')) AS listed

-- name: join_members(json, key)
-- Joins a row `listed` for each member of that name, at any depth.
CROSS JOIN {{items(array="JSON_EXTRACT({{json}}, '$**.{{key}}')")}}

-- name: length(array)
JSON_LENGTH({{array}})

-- name: member(object, key)
JSON_EXTRACT({{object}}, '$.{{key}}')

-- name: member_text(object, key)
JSON_UNQUOTE({{member(object, key)}})

-- name: long_text(text)
-- The first row of a recursive query sets each column's type.
CAST({{text}} AS CHAR(500))

-- name: joined(left, right)
CONCAT({{left}}, {{right}})

-- name: comma_list(number)
-- An aggregate, for a message.
GROUP_CONCAT({{number}} ORDER BY {{number}} SEPARATOR ', ')

-- name: widened(column)
-- For comparing with a caller's text, which may have characters that Airflow's columns cannot. No index serves it.
CONVERT({{column}} USING utf8mb4) COLLATE utf8mb4_bin

-- name: as_airflows(text)
-- For comparing our text with one of Airflow's columns. It takes on that column's collation, so the index serves.
JSON_UNQUOTE(JSON_QUOTE({{text}}))

-- name: matches(text, pattern)
-- Only * is special in `pattern`, and case counts.
{{widened(column=text)}} LIKE REPLACE(REPLACE(REPLACE(REPLACE({{pattern}}, '!', '!!'), '%', '!%'), '_', '!_'), '*', '%') ESCAPE '!'

-- name: count_in(text)
-- The whole number that the text is, or NULL.
CASE WHEN {{text}} REGEXP '^[0-9]{1,9}$' THEN CAST({{text}} AS SIGNED) END

-- name: has_second_item(json, key)
-- Whether a list of that name, at any depth, has more than one.
JSON_CONTAINS_PATH({{json}}, 'one', '$**.{{key}}[1]')

-- name: has_member(json, path)
-- Whether a member of that name, or dotted path, is there at any depth. NULL if `json` is.
JSON_CONTAINS_PATH({{json}}, 'one', '$**.{{path}}')

-- name: json_list(item)
-- An aggregate: a JSON array, as text.
COALESCE(CAST(JSON_ARRAYAGG({{item}}) AS CHAR CHARACTER SET utf8mb4), '[]')

-- name: json_tuple(items)
JSON_ARRAY({{items}})

-- name: json_text(json)
CAST({{json}} AS CHAR)

-- name: json_lists(json, text)
-- Whether a JSON array has the string.
JSON_CONTAINS({{json}}, JSON_QUOTE({{text}}))

-- name: highest_id()
-- Stands for "no limit".
9223372036854775807

-- name: contains(text, pattern)
-- `pattern` is a regular expression, in which case does not count.
REGEXP_LIKE({{widened(column=text)}}, {{pattern}}, 'i')
