-- Dismissals: an operator's word that an event needs no run of a Dag.

-- name: asset_link_dismiss()
-- Notes that the events in the JSON array event_ids need no run of the Dag, or with undo that they do after all.
PROCEDURE (dag_id text, event_ids text, note optional_text, undo boolean) RETURNS (changed integer)
DECLARE
  {{guards.variables()}}
  v_before, v_changed integer;
  v_last_run_at time;
BEGIN
  {{guards.require_any_transaction()}}
  {{guards.lock_named_dag(mode=guards.exclusive_lock())}}

  {{steps.all_or_nothing(statements=statements(dag_id=guards.named_dag()))}}
  RETURN SELECT v_changed AS changed;
END

-- name: statements(dag_id)
-- A dismissal goes with its event.
DELETE {{times.in_utc()}} FROM asset_link_dismissal
WHERE dag_id = {{dag_id}} AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
SELECT COUNT(*) FROM asset_link_dismissal WHERE dag_id = {{dag_id}} INTO v_before;

IF p_undo THEN
  DELETE FROM asset_link_dismissal WHERE dag_id = {{dag_id}} AND {{is_named()}};
  UPDATE asset_link_exception SET state = 'owed' WHERE dag_id = {{dag_id}} AND state = 'dismissed' AND {{is_named()}};
END IF;

IF NOT p_undo THEN
  INSERT {{times.in_utc()}} INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
  SELECT {{dag_id}}, e.timestamp, e.id, {{times.now()}}, p_note
  FROM {{named()}}
  {{steps.unless_there(table="asset_link_dismissal", column="note")}};

  SELECT {{times.in_utc()}} {{scans.previous_run(dag_id, run_after=times.end_of_time())}}
  INTO v_last_run_at;
  {{rules/marks.overrule(rows=owed_ones(dag_id), state="'dismissed'", dag_run_id="NULL")}};
END IF;

SELECT ABS(COUNT(*) - v_before) FROM asset_link_dismissal WHERE dag_id = {{dag_id}} INTO v_changed;

-- name: named()
{{scans.events_of(ids="SELECT DISTINCT id FROM ({{ids()}}) AS named")}}

-- name: ids()
{{spelling.numbers(array="p_event_ids")}}

-- name: is_named()
-- Without IS TRUE, PostgreSQL makes this a join, and reads the whole list for each row.
{{scans.is_in(value="event_id", set=ids())}} IS TRUE

-- name: owed_ones(dag_id)
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{named()}}
WHERE NOT {{scans.consumed(dag_id, event_id="e.id")}} AND {{rules/marks.is_owed(
  state=rules/marks.state(dag_id, event_id="e.id", event_at="e.timestamp"), event_at="e.timestamp", last_run="v_last_run_at")}}

-- name: is_dismissed(dag_id, event_id, event_at)
((
  SELECT 1 FROM asset_link_dismissal AS dismissal
  WHERE dismissal.dag_id = {{dag_id}} AND dismissal.event_at = {{event_at}} AND dismissal.event_id = {{event_id}}
) IS NOT NULL)
