-- How SQLite reads JSON, and joins and matches text. A list that a caller binds is a JSON array.

-- name: json(value)
{{value}}

-- name: items(array)
-- For a FROM clause: a row `listed` for each item, which is `listed.value`.
json_each({{array}}) AS listed

-- name: item_place()
(listed.key + 1)

-- name: item_text()
listed.value

-- name: numbers(array)
SELECT listed.value AS id FROM {{items(array)}}

-- name: numbers_in_order(array)
SELECT listed.value AS id, {{item_place()}} AS place FROM {{items(array)}}

-- name: each_once(ids)
SELECT DISTINCT id FROM (
  {{ids}}
) AS given

-- name: join_numbers(array)
-- Joins a row `listed` for each of them, which is `listed.value`.
CROSS JOIN json_each({{array}}) AS listed

-- name: join_members(json, key)
-- Joins a row `listed` for each member of that name, at any depth.
CROSS JOIN json_tree({{json}}) AS listed ON listed.key = '{{key}}'

-- name: length(array)
json_array_length({{array}})

-- name: member(object, key)
json_extract({{object}}, '$.{{key}}')

-- name: member_text(object, key)
{{member(object, key)}}

-- name: long_text(text)
{{text}}

-- name: joined(left, right)
{{left}} || {{right}}

-- name: comma_list(number)
-- An aggregate, for a message.
group_concat({{number}}, ', ')

-- name: widened(column)
{{column}}

-- name: as_airflows(text)
{{text}}

-- name: matches(text, pattern)
-- Only * is special in `pattern`, and case counts, which it would not for LIKE.
{{text}} GLOB REPLACE(REPLACE({{pattern}}, '[', '[[]'), '?', '[?]')

-- name: count_in(text)
-- The whole number that the text is, or NULL.
CASE WHEN length({{text}}) BETWEEN 1 AND 9 AND {{text}} NOT GLOB '*[^0-9]*' THEN CAST({{text}} AS INTEGER) END

-- name: has_second_item(json, key)
-- Whether a list of that name, at any depth, has more than one.
(SELECT MAX(fullkey LIKE '%.{{key}}[1]') FROM json_tree({{json}}))

-- name: has_member(json, path)
-- Whether a member of that name, or dotted path, is there at any depth. NULL if `json` is. It reads the text, since
-- json_tree would count against the limit on tables. Only a key's closing quote is followed by a colon.
(instr(CASE WHEN '{{path}}' LIKE '%.%' THEN replace({{json}}, ' ', '') ELSE {{json}} END, '"' || replace('{{path}}', '.', '":{"') || '":') > 0)

-- name: json_list(item)
-- An aggregate: a JSON array, as text.
json_group_array({{item}})

-- name: json_tuple(items)
json_array({{items}})

-- name: json_text(json)
CAST({{json}} AS TEXT)

-- name: json_lists(json, text)
-- Whether a JSON array has the string.
EXISTS (SELECT 1 FROM json_each({{json}}) WHERE value = {{text}})

-- name: highest_id()
-- Stands for "no limit".
9223372036854775807

-- name: contains(text, pattern)
-- `pattern` is a regular expression, in which case does not count. A client gives its connection this function.
asset_link_contains({{text}}, {{pattern}})
