-- name: asset_link_dismiss()
-- Notes that the events in the JSON array event_ids need no run of the Dag, and takes them out of its queue.
-- With undo, it puts them back.
PROCEDURE (dag_id dag, event_ids text, note optional_text, undo boolean) RETURNS (changed integer)
DECLARE
  v_before, v_changed integer;
  v_last_run_at time;
  v_queue_names_events, v_may_take_rows, v_needs_several_assets boolean;
  v_to_queue, v_assets_with_news text;
  {{model/mark.variables(mark="v_mark")}}
BEGIN
  {{guards.require_any_transaction()}}
  {{guards.lock_dag(dag_id="p_dag_id", mode=guards.exclusive_lock())}}
  {{model/releases.find_queue_of_events(into="v_queue_names_events")}}

  -- A dismissal goes with its event.
  DELETE FROM asset_link_dismissal
  WHERE dag_id = p_dag_id AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
  SELECT COUNT(*), '[]' FROM asset_link_dismissal WHERE dag_id = p_dag_id INTO v_before, v_to_queue;

  IF p_undo THEN
    SELECT {{spelling.json_list(item="e.id")}}
    FROM {{events_in(list="p_event_ids")}}
    WHERE {{model/mark.exception(dag_id="p_dag_id", event_id="e.id", event_at="e.timestamp", column="state = 'dismissed' AND was_queued")}}
      AND {{model/subscriptions.has_its_asset()}}
    INTO v_to_queue;
    DELETE FROM asset_link_dismissal WHERE dag_id = p_dag_id AND {{is_in(list="p_event_ids", value="event_id")}};
    UPDATE asset_link_exception SET state = 'owed', was_queued = NULL
    WHERE dag_id = p_dag_id AND state = 'dismissed' AND {{is_in(list="p_event_ids", value="event_id")}};
  END IF;

  IF NOT p_undo THEN
    INSERT INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
    SELECT p_dag_id, e.timestamp, e.id, {{times.now()}}, p_note
    FROM {{events_in(list="p_event_ids")}}
    {{steps.unless_there(table="asset_link_dismissal", column="note")}};

    -- Those that a run would take become exceptions, which say whether an undo must queue them again.
    SELECT {{scans.previous_run(dag_id="p_dag_id", run_after=times.end_of_time())}}
    INTO v_last_run_at;
    {{model/mark.set_exceptions(
      rows=owed_among(dag_id="p_dag_id", list="p_event_ids", last_run="v_last_run_at"), state="'dismissed'", dag_run_id="NULL")}};
    UPDATE asset_link_exception
    SET was_queued = CASE
      WHEN v_queue_names_events THEN {{model/releases.queued(dag_id="p_dag_id", event_id="asset_link_exception.event_id")}}
      ELSE EXISTS (
        SELECT 1 FROM asset_dag_run_queue
        WHERE target_dag_id = p_dag_id AND asset_id = (SELECT asset_id FROM asset_event WHERE id = asset_link_exception.event_id)
      )
    END
    WHERE dag_id = p_dag_id AND state = 'dismissed' AND was_queued IS NULL AND {{is_in(list="p_event_ids", value="event_id")}};
  END IF;

  SELECT ABS(COUNT(*) - v_before) FROM asset_link_dismissal WHERE dag_id = p_dag_id INTO v_changed;

  -- Before 3.4 a queue row stands for all its asset's events. Where any asset starts a run, it may stand for the other assets too.
  -- While a Dag's file is broken, nothing says which of its rows still stand for an event.
  SELECT NOT p_undo AND NOT v_queue_names_events AND {{model/subscriptions.oldest_row_at(dag_id="p_dag_id")}} IS NOT NULL
    AND EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id),
    {{model/subscriptions.needs_several_assets(dag_id="p_dag_id")}} IS TRUE
  INTO v_may_take_rows, v_needs_several_assets;
  IF v_may_take_rows THEN
    {{model/mark.read(dag_id="p_dag_id", mark="v_mark")}}
    IF v_mark_since IS NULL THEN
      SELECT {{model/mark.start(dag_id="p_dag_id", run_after=times.end_of_time(), catchup="FALSE")}}
      INTO v_mark_since;
      SELECT v_mark_since, {{spelling.highest_id()}}, 0 INTO v_mark_event_at, v_mark_event_id, v_mark_alias_event_id;
    END IF;
    SELECT {{spelling.json_list(item="asset_id")}}
    FROM (SELECT DISTINCT e.asset_id FROM {{scans.events_of(ids=still_owed(dag_id="p_dag_id", mark="v_mark"))}}) AS with_news
    INTO v_assets_with_news;
    DELETE FROM asset_dag_run_queue
    WHERE target_dag_id = p_dag_id AND (v_needs_several_assets OR v_assets_with_news = '[]')
      AND NOT ({{is_in(list="v_assets_with_news", value="asset_id")}});
    -- A producer may just have found one of those rows, and written none. The sweep then gives it back.
    UPDATE asset_link_mark SET withdrawn_at = {{times.clock()}} WHERE dag_id = p_dag_id;
  END IF;

  CALL enqueue(p_dag_id, v_to_queue, v_queue_names_events);
  IF v_queue_names_events AND NOT p_undo THEN
    DELETE FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND {{is_in(list="p_event_ids", value="asset_event_id")}};
  END IF;
  RETURN SELECT v_changed AS changed;
END

-- name: events_in(list)
{{scans.events_of(ids=spelling.each_once(ids=spelling.numbers(array=list)))}}

-- name: is_in(list, value)
-- Without IS TRUE, PostgreSQL makes this a join, and reads the whole list for each row.
{{scans.is_in(value, set=spelling.numbers(array=list))}} IS TRUE

-- name: owed_among(dag_id, list, last_run)
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{events_in(list)}}
WHERE {{model/mark.is_undelivered_or_replayed(dag_id)}} AND (
  {{model/mark.is_owed(state=model/mark.state(dag_id, event_id="e.id", event_at="e.timestamp"), event_at="e.timestamp", last_run)}}
  OR {{model/releases.queued(dag_id, event_id="e.id")}}
)

-- name: still_owed(dag_id, mark)
SELECT id
FROM (
  {{model/owed.events(dag_id, mark, is_left_out=model/runs.is_consumed(dag_id))}}
) AS owed
