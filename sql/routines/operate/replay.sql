-- A replay has a Dag get events once more. Each becomes an owed exception, with a queue row.

-- name: asset_link_replay()
-- Has the Dag's next runs take the events in the JSON array event_ids, even those that it has had.
-- It passes over those that are dismissed or not on the Dag's schedule. A partitioned Dag gets none.
PROCEDURE (dag_id dag, event_ids text) RETURNS (queued integer)
DECLARE
  v_queue_names_events boolean;
  v_chosen text;
  v_queued, v_unrecorded_run_id integer;
BEGIN
  {{guards.require_fresh_snapshots(rule="replay")}}
  {{guards.lock_dag(dag_id="p_dag_id", mode="SHARE")}}
  {{model/releases.find_queue_of_events(into="v_queue_names_events")}}

  SELECT {{spelling.json_list(item="e.id")}}, COUNT(*)
  FROM {{scans.events_of(ids=spelling.each_once(ids=spelling.numbers(array="p_event_ids")))}}
  WHERE NOT {{model/releases.is_partitioned(dag_id="p_dag_id")}} AND {{model/subscriptions.has_its_asset()}}
    AND {{model/subscriptions.reaches(dag_id="p_dag_id")}}
    AND NOT {{model/mark.is_dismissed(dag_id="p_dag_id", event_id="e.id", event_at="e.timestamp")}}
  INTO v_chosen, v_queued;

  -- When a scheduler records this run, its links must not count as the replay.
  SELECT MAX(run.id) FROM dag_run AS run
  WHERE run.dag_id = p_dag_id AND run.run_type = 'asset_triggered' AND NOT {{model/mark.covers_run()}}
  INTO v_unrecorded_run_id;

  INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id, again_at)
  SELECT p_dag_id, e.timestamp, e.id, 'owed', v_unrecorded_run_id, {{times.clock()}}
  FROM {{scans.events_of(ids=spelling.numbers(array="v_chosen"))}}
  {{steps.or_update(key="dag_id, event_at, event_id", assignments="state = 'owed', dag_run_id = v_unrecorded_run_id, again_at = {{times.clock()}}")}};

  CALL enqueue(p_dag_id, v_chosen, v_queue_names_events);
  RETURN SELECT v_queued AS queued;
END
