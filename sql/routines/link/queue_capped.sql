-- name: asset_link_queue_capped()
-- Links a run to the oldest max_events of its Dag's queued events, and with catchup of its backlog. Then sets
-- run_after, and deletes the queue rows that are spent. Airflow 3.4, batched Dags.
PROCEDURE (dag_run_id id, max_events limit, catchup boolean) RETURNS (linked integer, consumed integer, more boolean)
DECLARE
  v_dag_id dag;
  v_run_after time;
  v_links, v_and_one_more, v_first_waiting integer;
BEGIN
  {{model/releases.require_queue_of_events()}}
  {{guards.require_fresh_snapshots(rule="queue")}}
  {{guards.lock_dag_of_run(dag_run_id="p_dag_run_id")}}
  CALL lock_run(
    p_dag_run_id, {{model/runs.misfit(dag_run_id="p_dag_run_id", reason=model/cap.misfit(of_rule=model/queue.misfit()))}},
    v_dag_id, v_run_after, v_links);
  IF v_links > 0 THEN
    RETURN SELECT 0 AS linked, v_links AS consumed, ({{oldest(dag_id="v_dag_id", how_many="1")}}) IS NOT NULL AS more;
  END IF;

  -- Queue rows for the oldest of what only catchup brings in. One more than a run takes keeps the Dag queued.
  SELECT p_max_events + 1 INTO v_and_one_more;
  IF p_catchup THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, dag.dag_id, e.timestamp, e.id
    FROM {{scans.events_of(ids=oldest_of_backlog(dag_id="v_dag_id", catchup="p_catchup", how_many="v_and_one_more"))}}
    CROSS JOIN dag
    WHERE dag.dag_id = v_dag_id AND EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id)
    {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
  END IF;

  {{scans.insert_links(dag_run_id="p_dag_run_id", count_into="v_links", events=oldest_with_times(dag_id="v_dag_id", how_many="p_max_events"))}}
  -- As Airflow sets it.
  SELECT COALESCE(MAX(e.timestamp), v_run_after)
  FROM {{scans.events_of(ids=model/runs.event_ids(dag_run_id="p_dag_run_id"))}}
  INTO v_run_after;
  UPDATE dag_run SET run_after = v_run_after WHERE id = p_dag_run_id;
  CALL settle_replays(p_dag_run_id, v_dag_id, v_run_after);

  SELECT ({{oldest(dag_id="v_dag_id", how_many="1")}}) INTO v_first_waiting;
  {{queue.delete_rows_before(
    dag_id="v_dag_id", event_id="COALESCE(v_first_waiting, {{spelling.highest_id()}})", is_waiting=model/queue.is_waiting(dag_id="v_dag_id"))}}
  RETURN SELECT v_links AS linked, v_links AS consumed, v_first_waiting IS NOT NULL AS more;
END

-- name: oldest(dag_id, how_many)
{{model/queue.oldest_waiting(dag_id, columns="asset_event_id AS id", most_events=how_many)}}

-- name: oldest_with_times(dag_id, how_many)
SELECT e.id, e.timestamp FROM {{scans.events_of(ids=oldest(dag_id, how_many))}}

-- name: oldest_of_backlog(dag_id, catchup, how_many)
SELECT id
FROM (
  {{model/queue.backlog(dag_id, catchup, last_queued_id=spelling.highest_id())}}
) AS backlog
ORDER BY id
LIMIT {{how_many}}
