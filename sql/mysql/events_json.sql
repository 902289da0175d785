-- What MySQL needs in order to render events. The file for PostgreSQL says what each section is for.

-- name: of_run(dag_run_id, after_event_id)
FROM dagrun_asset_event AS link FORCE INDEX (PRIMARY)
{{join_event_and_asset(event_id="link.event_id")}}
WHERE link.dag_run_id = {{dag_run_id}} AND link.event_id > {{after_event_id}}
ORDER BY link.event_id

-- name: order_of_links()
link.event_id

-- name: links_as_written(dag_run_id)
SELECT event_id AS id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = {{dag_run_id}}

-- name: join_event_and_asset(event_id)
{{scans.join_event(event_id)}}
LEFT JOIN asset FORCE INDEX (PRIMARY) ON asset.id = e.asset_id

-- name: select_array(order)
SELECT {{uncut()}} IF(COUNT(IF(fits AND body IS NULL, 1, NULL)) = 0,
  CONCAT('[', COALESCE(GROUP_CONCAT(IF(fits, body, NULL) ORDER BY {{order}}), ''), ']'), NULL)

-- name: uncut()
-- GROUP_CONCAT would cut the text short at its limit. This one is above any max_allowed_packet, where CONCAT gives NULL.
/*+ SET_VAR(group_concat_max_len = 2000000000) */

-- name: joined(item)
GROUP_CONCAT({{item}})

-- name: replace_placeholder(table, column, id, placeholder, text, is_done)
-- In two steps, since an UPDATE would lock the events that it reads. The Dag processor must get the row in one packet.
BEGIN
  DECLARE v_replaced LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE EXIT HANDLER FOR 1301 BEGIN END; -- Larger than a packet.
  SELECT {{uncut()}} REPLACE({{stored(json=column)}}, {{placeholder}}, {{text}}) FROM {{table}} WHERE id = {{id}} INTO v_replaced;
  IF LENGTH(v_replaced) < {{most_bytes()}} - 4096 AND INSTR(CAST(v_replaced AS BINARY), {{placeholder}}) = 0 THEN
    UPDATE {{table}} SET {{column}} = v_replaced WHERE id = {{id}};
    SET {{is_done}} = TRUE;
  END IF;
END;

-- name: most_bytes()
@@max_allowed_packet

-- name: bytes(text)
LENGTH({{text}})

-- name: stored_bytes(json)
JSON_STORAGE_SIZE({{json}})

-- name: is_object(json)
JSON_TYPE({{json}}) = 'OBJECT'

-- name: is_in_utc(time)
TRUE

-- name: stored(json)
-- JSON past max_allowed_packet joins as empty text. JSON_UNQUOTE makes it NULL instead, and changes no object.
JSON_UNQUOTE({{json}})

-- name: quoted(text)
COALESCE(JSON_QUOTE({{text}}), 'null')

-- name: number(value)
COALESCE({{value}}, 'null')

-- name: escaped(text)
TRIM('"' FROM JSON_QUOTE({{text}}))

-- name: uuid(text)
-- ASCII compares with a column of any collation.
CONVERT({{text}} USING ascii)

-- name: uuid_text(uuid)
BIN_TO_UUID(UNHEX({{uuid}}))

-- name: asset_group()
asset.`group`

-- name: aliases()
(
  SELECT JSON_UNQUOTE(COALESCE(JSON_ARRAYAGG(JSON_OBJECT('name', alias.name)), JSON_ARRAY()))
  FROM asset_alias_asset_event AS source
  STRAIGHT_JOIN asset_alias AS alias FORCE INDEX (PRIMARY) ON alias.id = source.alias_id
  WHERE source.event_id = e.id
)
