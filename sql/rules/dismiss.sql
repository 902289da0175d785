-- Dismissals: an operator's word that an event needs no run of a Dag.

-- name: asset_link_dismiss()
-- Notes that the events in the JSON array event_ids need no run of the Dag, and takes them out of its queue.
-- With undo, it puts them back.
PROCEDURE (dag_id text, event_ids text, note optional_text, undo boolean) RETURNS (changed integer)
DECLARE
  {{rules/owed.mark_variables()}}
  v_before, v_changed integer;
  v_last_run_at time;
  v_queue_names_events, v_may_take_rows, v_needs_several_assets boolean;
  v_to_queue, v_assets_with_news text;
BEGIN
  {{guards.require_any_transaction()}}
  {{guards.lock_named_dag(mode=guards.exclusive_lock())}}

  {{steps.all_or_nothing(statements=statements(dag_id=guards.named_dag()))}}
  RETURN {{answer()}};
END

-- name: statements(dag_id)
{{rules/requeue.find_kind_of_queue()}}

-- A dismissal goes with its event.
DELETE {{times.in_utc()}} FROM asset_link_dismissal
WHERE dag_id = {{dag_id}} AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
SELECT COUNT(*), '[]' FROM asset_link_dismissal WHERE dag_id = {{dag_id}} INTO v_before, v_to_queue;

IF p_undo THEN
  SELECT {{times.in_utc()}} {{spelling.json_list(item="e.id")}}
  FROM {{named()}}
  WHERE {{rules/marks.of_exception(dag_id, event_id="e.id", event_at="e.timestamp", column="state = 'dismissed' AND was_queued")}}
    AND {{rules/common.has_its_asset()}}
  INTO v_to_queue;
  DELETE FROM asset_link_dismissal WHERE dag_id = {{dag_id}} AND {{is_named(event_id="event_id")}};
  UPDATE asset_link_exception SET state = 'owed', was_queued = NULL
  WHERE dag_id = {{dag_id}} AND state = 'dismissed' AND {{is_named(event_id="event_id")}};
END IF;

IF NOT p_undo THEN
  INSERT {{times.in_utc()}} INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
  SELECT {{dag_id}}, e.timestamp, e.id, {{times.now()}}, p_note
  FROM {{named()}}
  {{steps.unless_there(table="asset_link_dismissal", column="note")}};

  SELECT {{times.in_utc()}} {{scans.previous_run(dag_id, run_after=times.end_of_time())}}
  INTO v_last_run_at;
  {{rules/marks.overrule(rows=owed_ones(dag_id), state="'dismissed'", dag_run_id="NULL")}};
  UPDATE asset_link_exception SET was_queued = {{has_its_row(dag_id, event_id="asset_link_exception.event_id")}}
  WHERE dag_id = {{dag_id}} AND state = 'dismissed' AND was_queued IS NULL AND {{is_named(event_id="event_id")}};
END IF;

SELECT ABS(COUNT(*) - v_before) FROM asset_link_dismissal WHERE dag_id = {{dag_id}} INTO v_changed;

-- While a Dag's file is broken, nothing says which of its rows still stand for an event.
SELECT NOT p_undo AND NOT v_queue_names_events AND {{rules/resume.schedule_made(dag_id)}} IS NOT NULL
  AND EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}}),
  {{rules/cap.needs_several_assets(dag_id)}} IS TRUE
INTO v_may_take_rows, v_needs_several_assets;
IF v_may_take_rows THEN
  {{take_rows_without_news(dag_id)}}
END IF;

{{rules/replay.enqueue(dag_id, ids="v_to_queue", answer=answer())}}
IF v_queue_names_events AND NOT p_undo THEN
  DELETE FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} AND {{is_named(event_id="asset_event_id")}};
END IF;

-- name: answer()
SELECT v_changed AS changed

-- name: take_rows_without_news(dag_id)
-- Before 3.4 a row stands for all its asset's events. Where any asset starts a run, it may stand for the other assets too.
{{rules/owed.read_mark(dag_id)}}
IF v_since IS NULL THEN
  SELECT {{times.in_utc()}} {{rules/resume.start(dag_id, run_after=times.end_of_time(), catchup="FALSE")}}
  INTO v_since;
  SELECT v_since, {{rules/common.highest_id()}}, 0 INTO v_mark_at, v_mark_id, v_alias_mark_id;
END IF;
SELECT {{times.in_utc()}} {{spelling.json_list(item="asset_id")}}
FROM (SELECT DISTINCT e.asset_id FROM {{scans.events_of(ids=still_owed(dag_id))}}) AS with_news
INTO v_assets_with_news;
DELETE FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id}} AND (v_needs_several_assets OR v_assets_with_news = '[]')
  AND {{scans.is_in(value="asset_id", set=spelling.numbers(array="v_assets_with_news"))}} IS NOT TRUE;
-- A producer may just have found one of those rows, and written none. The sweep then gives it back.
UPDATE {{times.in_utc()}} asset_link_mark SET withdrawn_at = {{times.clock()}} WHERE dag_id = {{dag_id}};

-- name: still_owed(dag_id)
SELECT id
FROM (
  {{rules/owed.events(dag_id, is_had=rules/owed.is_consumed(dag_id))}}
) AS owed

-- name: has_its_row(dag_id, event_id)
CASE WHEN v_queue_names_events THEN {{rules/releases.queued(dag_id, event_id)}}
ELSE EXISTS (
  SELECT 1 FROM asset_dag_run_queue
  WHERE target_dag_id = {{dag_id}} AND asset_id = (SELECT asset_id FROM asset_event WHERE id = {{event_id}})
) END

-- name: named()
{{scans.events_of(ids="SELECT DISTINCT id FROM ({{ids()}}) AS named")}}

-- name: ids()
{{spelling.numbers(array="p_event_ids")}}

-- name: is_named(event_id)
-- Without IS TRUE, PostgreSQL makes this a join, and reads the whole list for each row.
{{scans.is_in(value=event_id, set=ids())}} IS TRUE

-- name: owed_ones(dag_id)
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{named()}}
WHERE {{rules/replay.is_wanted(dag_id)}} AND (
  {{rules/marks.is_owed(state=rules/marks.state(dag_id, event_id="e.id", event_at="e.timestamp"), event_at="e.timestamp", last_run="v_last_run_at")}}
  OR {{rules/releases.queued(dag_id, event_id="e.id")}}
)

-- name: is_dismissed(dag_id, event_id, event_at)
((
  SELECT 1 FROM asset_link_dismissal AS dismissal
  WHERE dismissal.dag_id = {{dag_id}} AND dismissal.event_at = {{times.as_key(time=event_at)}} AND dismissal.event_id = {{event_id}}
) IS NOT NULL)
