-- Replays: an operator's word that a Dag is to have events once more. Each becomes an owed exception, with a queue row.

-- name: asset_link_replay()
-- Has the Dag's next runs take the events in the JSON array event_ids, even those that it has had.
-- It passes over those that are dismissed or not on the Dag's schedule. A partitioned Dag gets none.
PROCEDURE (dag_id text, event_ids text) RETURNS (queued integer)
DECLARE
  {{guards.variables()}}
  v_queue_names_events boolean;
  v_chosen text;
  v_queued, v_unrecorded_run_id integer;
BEGIN
  {{guards.require_fresh_snapshots(rule="replay")}}
  {{guards.lock_named_dag(mode="SHARE")}}

  {{steps.all_or_nothing(statements=statements(dag_id=guards.named_dag()))}}
  RETURN {{answer()}};
END

-- name: statements(dag_id)
{{rules/requeue.find_kind_of_queue()}}
SELECT {{times.in_utc()}} {{spelling.json_list(item="e.id")}}, COUNT(*)
FROM {{rules/dismiss.named()}}
WHERE NOT {{rules/releases.is_partitioned(dag_id)}} AND {{rules/common.has_its_asset()}}
  AND {{rules/routes.reaches(dag_id)}}
  AND NOT {{rules/dismiss.is_dismissed(dag_id, event_id="e.id", event_at="e.timestamp")}}
INTO v_chosen, v_queued;

-- When a scheduler records this run, its links must not count as the replay.
SELECT {{times.in_utc()}} MAX(run.id) FROM dag_run AS run
WHERE run.dag_id = {{dag_id}} AND run.run_type = 'asset_triggered' AND NOT {{rules/marks.takes_in_run()}}
INTO v_unrecorded_run_id;

INSERT {{times.in_utc()}} INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id, again_at)
SELECT {{dag_id}}, e.timestamp, e.id, 'owed', v_unrecorded_run_id, {{times.clock()}}
FROM {{scans.events_of(ids=spelling.numbers(array="v_chosen"))}}
{{steps.or_update(key="dag_id, event_at, event_id", assignments="state = 'owed', dag_run_id = v_unrecorded_run_id, again_at = {{times.clock()}}")}};

{{enqueue(dag_id, ids="v_chosen", answer=answer())}}

-- name: answer()
SELECT v_queued AS queued

-- name: enqueue(dag_id, ids, answer)
-- Queue rows for the events in the JSON array `ids`: one for each asset, or from 3.4 one for each event.
IF NOT v_queue_names_events THEN
  INSERT {{times.in_utc()}} INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
  SELECT DISTINCT e.asset_id, {{dag_id}}, {{times.clock()}}
  FROM {{scans.events_of(ids=spelling.numbers(array=ids))}}
  {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
END IF;
{{steps.return_unless(condition="v_queue_names_events", answer)}}
IF v_queue_names_events THEN
  INSERT {{times.in_utc()}} INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
  SELECT e.asset_id, {{dag_id}}, {{times.clock()}}, e.id
  FROM {{scans.events_of(ids=spelling.numbers(array=ids))}}
  {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
END IF;

-- name: is_wanted(dag_id)
-- Whether no run of the Dag has the event `e`, or it has been asked for again.
(NOT {{rules/owed.is_consumed(dag_id)}}/* if has_record */ OR {{rules/marks.is_asked_again(dag_id, event_id="e.id", event_at="e.timestamp")}}/* end has_record */)

-- name: is_in_this_run()
-- Of a row of asset_link_exception that is being updated.
{{rules/owed.is_in_this_run(event_id="asset_link_exception.event_id")}}

-- name: settle(dag_id, upper_bound)
-- What was asked for again, and this run has, is spent from now on.
-- It is asked first, since on MySQL the UPDATE would wait for a row that a sweep has yet to commit.
SELECT {{times.in_utc()}} EXISTS (SELECT 1 FROM asset_link_exception WHERE {{is_pending(dag_id, upper_bound)}})
INTO v_has_replays;
IF v_has_replays THEN
  UPDATE {{times.in_utc()}} asset_link_exception SET state = 'replayed', dag_run_id = p_dag_run_id
  WHERE {{is_pending(dag_id, upper_bound)}} AND {{is_in_this_run()}};
END IF;

-- name: is_pending(dag_id, upper_bound)
state = 'owed' AND dag_id = {{dag_id}} AND event_at <= {{upper_bound}} AND again_at IS NOT NULL
