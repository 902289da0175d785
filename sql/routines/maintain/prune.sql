-- Our rows have no foreign keys, so nothing deletes them with their Dag or their event.

-- name: asset_link_prune()
-- Looks at a page of each of our tables, from after that Dag on, and deletes one Dag's rows that have outlived it or their
-- events. Start with an empty name, and go on from next_dag_id. `more` says that it found such rows.
PROCEDURE (after_dag_id text) RETURNS (next_dag_id text, more boolean)
DECLARE
  v_dag_id, v_page_end, v_rows text;
  v_lowest_id integer;
  v_until time;
  v_dag_is_gone, v_has_rows_left boolean;
BEGIN
  {{guards.require_any_transaction()}}
  {{steps.take_write_lock()}}

  SELECT COALESCE(MIN(id), 0) FROM asset_event INTO v_lowest_id;
  SELECT MIN(first_outlived), MIN(page_end)
  FROM (
    {{look_at(table="asset_link_mark", key="dag_id", columns="dag_id", after="p_after_dag_id", has_outlived="FALSE")}}
    UNION ALL
    {{look_at_events(table="asset_link_exception", after="p_after_dag_id")}}
    UNION ALL
    {{look_at_events(table="asset_link_dismissal", after="p_after_dag_id")}}
    UNION ALL
    {{look_at(
      table="asset_link_failed_run", key="dag_id, run_id", columns="dag_id, last_event_id", after="p_after_dag_id", has_outlived="last_event_id < v_lowest_id")}}
    UNION ALL
    {{look_at(
      table="asset_link_pause", key="dag_id, after_at", columns="dag_id, last_id", after="p_after_dag_id", has_outlived="last_id < v_lowest_id")}}
    UNION ALL
    {{look_at(
      table="asset_link_seen_pause", key="dag_id, first_id", columns="dag_id, last_id", after="p_after_dag_id", has_outlived="last_id < v_lowest_id")}}
    UNION ALL
    {{look_at(
      table="asset_link_unqueued", key="dag_id, event_id", columns="dag_id, event_id", after="p_after_dag_id", has_outlived="event_id < v_lowest_id")}}
  ) AS pages
  INTO v_dag_id, v_page_end;

  IF v_dag_id IS NOT NULL THEN
    SELECT {{is_gone(dag_id="v_dag_id")}} INTO v_dag_is_gone;
    {{delete_oldest(table="asset_link_exception", dag_id="v_dag_id", dag_is_gone="v_dag_is_gone", rows="v_rows", until="v_until")}}
    {{delete_oldest(table="asset_link_dismissal", dag_id="v_dag_id", dag_is_gone="v_dag_is_gone", rows="v_rows", until="v_until")}}
    {{steps.delete_unlocked(
      table="asset_link_failed_run", key="dag_id, run_id", condition="dag_id = v_dag_id AND (v_dag_is_gone OR last_event_id < v_lowest_id)")}}
    {{steps.delete_unlocked(
      table="asset_link_unqueued", key="dag_id, event_id", condition="dag_id = v_dag_id AND (v_dag_is_gone OR event_id < v_lowest_id)")}}
    {{steps.delete_unlocked(
      table="asset_link_pause", key="dag_id, after_at", condition="dag_id = v_dag_id AND (v_dag_is_gone OR last_id < v_lowest_id)")}}
    {{steps.delete_unlocked(
      table="asset_link_seen_pause", key="dag_id, first_id", condition="dag_id = v_dag_id AND (v_dag_is_gone OR last_id < v_lowest_id)")}}
    -- The mark goes last. If the Dag is made again meanwhile, it shows whose the other rows are.
    SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE dag_id = v_dag_id) INTO v_has_rows_left;
    IF v_dag_is_gone AND NOT v_has_rows_left THEN
      {{steps.delete_unlocked(table="asset_link_mark", key="dag_id", condition="dag_id = v_dag_id")}}
    END IF;
  END IF;
  RETURN SELECT CASE WHEN v_dag_id IS NULL THEN COALESCE(v_page_end, '') ELSE p_after_dag_id END AS next_dag_id, v_dag_id IS NOT NULL AS more;
END

-- name: rows_in_a_page()
500

-- name: look_at(table, key, columns, after, has_outlived)
-- `has_outlived` is a condition on the row `kept`. Of a Dag with many rows, a page has the oldest, whose events are cleaned first.
SELECT MIN(CASE WHEN {{has_outlived}} OR {{is_gone(dag_id="kept.dag_id")}} THEN dag_id END) AS first_outlived,
  CASE WHEN COUNT(*) = {{rows_in_a_page()}} THEN MAX(dag_id) END AS page_end
FROM (SELECT {{columns}} FROM {{table}} WHERE dag_id > {{after}} ORDER BY {{key}} LIMIT {{rows_in_a_page()}}) AS kept

-- name: look_at_events(table, after)
{{look_at(table, key="dag_id, event_at, event_id", columns="dag_id, event_at, event_id", after, has_outlived=lacks_its_event())}}

-- name: is_gone(dag_id)
-- Deleting a Dag deletes its runs. `airflow db clean` may delete only its row, and it then comes back.
CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = {{spelling.as_airflows(text=dag_id)}}) IS NULL
  THEN {{model/mark.of_dag(dag_id, column=model/mark.has_its_run())}} IS NOT TRUE
  ELSE FALSE
END

-- name: lacks_its_event()
((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE

-- name: delete_oldest(table, dag_id, dag_is_gone, rows, until)
-- In two steps, since on MySQL a DELETE would lock the events that it asks about.
SELECT {{spelling.json_list(item=name_of_row())}}, MAX(event_at)
FROM (SELECT event_at, event_id FROM {{table}} WHERE dag_id = {{dag_id}} ORDER BY event_at, event_id LIMIT {{rows_in_a_page()}}) AS kept
WHERE {{dag_is_gone}} OR {{lacks_its_event()}}
INTO {{rows}}, {{until}};
{{steps.delete_unlocked(table, key="dag_id, event_at, event_id", condition=is_listed(dag_id, rows, until))}}

-- name: is_listed(dag_id, rows, until)
dag_id = {{dag_id}} AND event_at <= {{until}} AND {{spelling.json_lists(json=rows, text=name_of_row())}}

-- name: name_of_row()
{{spelling.joined(left=times.iso_text(time="event_at"), right="event_id")}}
