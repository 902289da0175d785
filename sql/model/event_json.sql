-- An event as JSON text, in each shape in which Airflow sends one. Joining text takes a third to half the time of the
-- engines' JSON builders, and passes `extra` on as it is stored. Every section is of the event `e` and its `asset`.

-- name: for_a_task(partition_keys)
-- As a task or a callback gets it.
CONCAT(
  '{"asset":{', {{name_and_uri()}}, ',"extra":', {{events_json.stored(json="asset.extra")}}, '},',
  {{shared_fields(partition_keys)}}, ',"source_aliases":', {{events_json.aliases()}}, '}'
)

-- name: for_a_list(rest_api, partition_keys, task_instance_ids, runs)
-- As the Execution API lists it, or the REST API before it masks secrets. `runs` is the items of a JSON array.
CONCAT(
  '{"id":', e.id, ',',
  CASE
    WHEN {{rest_api}} THEN CONCAT('"asset_id":', e.asset_id, ',', {{name_and_uri()}}, {{asset_group()}})
    ELSE CONCAT('"asset":{', {{name_and_uri()}}, {{asset_group()}}, ',"extra":', {{events_json.stored(json="asset.extra")}}, '}')
  END,
  CASE
    WHEN {{rest_api}} AND {{task_instance_ids}} THEN CONCAT(',"source_task_instance_id":', {{events_json.quoted(text=task_instance_id())}})
    ELSE ''
  END,
  ',', {{shared_fields(partition_keys)}}, ',"created_dagruns":[', {{runs}}, ']}'
)

-- name: run(partition_keys, start_date, more_fields)
-- The dag_run row `run`, as such a list names it. Before 3.2, an outer query must stand in for its partition_key.
CONCAT(
  '{"run_id":', {{events_json.quoted(text="run.run_id")}}, ',"dag_id":', {{events_json.quoted(text="run.dag_id")}},
  ',"logical_date":', {{time_or_null(time="run.logical_date")}},
  ',"start_date":', {{time_or_null(time=start_date)}},
  ',"end_date":', {{time_or_null(time="run.end_date")}},
  ',"state":', {{events_json.quoted(text="run.state")}},
  ',"data_interval_start":', {{time_or_null(time="run.data_interval_start")}},
  ',"data_interval_end":', {{time_or_null(time="run.data_interval_end")}},
  {{partition_key(partition_keys, value="partition_key")}}, {{more_fields}}, '}'
)

-- name: can_be_rendered()
-- Whether Airflow would pass the event on as it is stored.
{{events_json.is_object(json="e.extra")}} AND {{events_json.is_object(json="asset.extra")}} AND {{events_json.is_in_utc(time="e.timestamp")}}

-- name: page(events, max_events)
-- Marks which of `events` fit, by their `place`. The event that takes a page to a million bytes is its last, so a page is
-- never empty while events remain.
SELECT rendered.*,
  ROW_NUMBER() OVER so_far <= {{max_events}}
    AND COALESCE(SUM({{events_json.bytes(text="body")}}) OVER so_far, 0) - COALESCE({{events_json.bytes(text="body")}}, 0) < 1000000 AS fits
FROM (
  {{events}}
) AS rendered
WINDOW so_far AS (ORDER BY place ROWS UNBOUNDED PRECEDING)

-- name: name_and_uri()
'"name":', {{events_json.quoted(text="asset.name")}}, ',"uri":', {{events_json.quoted(text="asset.uri")}}

-- name: asset_group()
',"group":', {{events_json.quoted(text=events_json.asset_group())}}

-- name: shared_fields(partition_keys)
'"extra":', {{events_json.stored(json="e.extra")}},
',"source_task_id":', {{events_json.quoted(text="e.source_task_id")}},
',"source_dag_id":', {{events_json.quoted(text="e.source_dag_id")}},
',"source_run_id":', {{events_json.quoted(text="e.source_run_id")}},
',"source_map_index":', {{events_json.number(value="e.source_map_index")}},
',"timestamp":"', {{time_text(time="e.timestamp")}}, '"',
{{partition_key(partition_keys, value=model/releases.text_of_event(column="partition_key"))}}

-- name: time_text(time)
-- As Airflow writes it: a whole second has no fraction.
REPLACE({{times.iso_text(time)}}, '.000000Z', 'Z')

-- name: time_or_null(time)
CASE WHEN {{time}} IS NULL THEN 'null' ELSE CONCAT('"', {{time_text(time)}}, '"') END

-- name: partition_key(partition_keys, value)
CASE WHEN {{partition_keys}} THEN CONCAT(',"partition_key":', {{events_json.quoted(text=value)}}) ELSE '' END

-- name: task_instance_id()
{{events_json.uuid_text(uuid=model/releases.text_of_event(column="source_task_instance_id"))}}
