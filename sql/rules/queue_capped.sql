-- The queue rule under a cap, Airflow 3.4. No index orders the queue by time, so the oldest events are those
-- that were written first.

-- name: asset_link_queue_capped()
-- Links a run to the oldest max_events of its Dag's queued events, and with catchup of its backlog. Then sets
-- run_after, and deletes the queue rows that are spent. Airflow 3.4, batched Dags.
PROCEDURE (dag_run_id id, max_events id, catchup boolean) RETURNS (linked integer, consumed integer, more boolean)
DECLARE
  {{guards.variables()}}
  {{queue.variables()}}
  v_links, v_and_one_more, v_first_waiting integer;
  v_has_replays boolean;
BEGIN
  {{rules/checks.range(argument="max_events", least="1", most="2147483647")}}
  {{rules/queue.require_schema()}}
  {{guards.require_fresh_snapshots(rule="queue")}}
  {{guards.lock_dag()}}
  {{rules/checks.unlinked_run(misfit=misfit(), more=", {{first_waiting(dag_id=guards.dag_id())}} IS NOT NULL AS more")}}

  {{steps.all_or_nothing(statements=link(dag_id=guards.dag_id()))}}
  RETURN SELECT v_links AS linked, v_links AS consumed, v_first_waiting IS NOT NULL AS more;
END

-- name: link(dag_id)
SELECT p_max_events + 1 INTO v_and_one_more;
IF p_catchup THEN
  INSERT {{times.in_utc()}} INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
  {{backlog_rows(dag_id, catchup="p_catchup", and_one_more="v_and_one_more")}}
  {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
END IF;

{{scans.insert_links(events=timed_events(dag_id))}}
SELECT {{times.in_utc()}} COALESCE(({{run_after(dag_run_id="p_dag_run_id")}}), v_run_after)
INTO v_run_after;
UPDATE {{times.in_utc()}} dag_run SET run_after = v_run_after WHERE id = p_dag_run_id;
{{rules/replay.settle(dag_id, upper_bound="v_run_after")}}

SELECT {{times.in_utc()}} {{first_waiting(dag_id)}}
INTO v_first_waiting;
{{queue.delete_rows_before(dag_id, event_id="COALESCE(v_first_waiting, {{rules/common.highest_id()}})")}}

-- name: timed_events(dag_id)
SELECT e.id, e.timestamp FROM {{scans.events_of(ids=events(dag_id, max_events="p_max_events"))}}

-- name: events(dag_id, max_events)
SELECT asset_event_id AS id
{{scans.queue_in_order(dag_id, condition=is_waiting(dag_id))}}
LIMIT {{max_events}}

-- name: is_waiting(dag_id)
NOT {{rules/queue.is_spent(dag_id, event_id="asset_event_id")}}

-- name: first_waiting(dag_id)
-- NULL once the queue holds nothing more for the Dag.
({{events(dag_id, max_events="1")}})

-- name: backlog_rows(dag_id, catchup, and_one_more)
-- Queue rows for the oldest of what only catchup brings in. One more than a run takes keeps the Dag queued.
SELECT e.asset_id, dag.dag_id, e.timestamp, e.id
FROM {{scans.events_of(ids=oldest_of_backlog(dag_id, catchup, and_one_more))}}
CROSS JOIN dag
WHERE dag.dag_id = {{dag_id}} AND EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id)

-- name: oldest_of_backlog(dag_id, catchup, and_one_more)
SELECT id
FROM (
  {{rules/queue.backlog(dag_id, catchup, last_queued_id=rules/queue.whole_queue())}}
) AS backlog
ORDER BY id
LIMIT {{and_one_more}}

-- name: run_after(dag_run_id)
-- As Airflow sets it.
SELECT MAX(e.timestamp)
FROM {{scans.events_of(ids="SELECT event_id AS id FROM dagrun_asset_event WHERE dag_run_id = {{dag_run_id}}")}}

-- name: misfit()
{{rules/cap.misfit(of_rule=rules/queue.misfit())}}
