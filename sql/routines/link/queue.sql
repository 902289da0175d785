-- name: asset_link_queue()
-- Links a run to its Dag's queued events, and with catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
PROCEDURE (dag_run_id id, catchup boolean) RETURNS (linked integer, consumed integer)
DECLARE
  v_dag_id dag;
  v_run_after, v_upper_bound time;
  v_links, v_last_queued_id integer;
BEGIN
  {{model/releases.require_queue_of_events()}}
  {{guards.require_fresh_snapshots(rule="queue")}}
  {{guards.lock_dag_of_run(dag_run_id="p_dag_run_id")}}
  CALL lock_run(p_dag_run_id, {{model/runs.misfit(dag_run_id="p_dag_run_id", reason=model/queue.misfit())}}, v_dag_id, v_run_after, v_links);
  IF v_links > 0 THEN
    RETURN SELECT 0 AS linked, v_links AS consumed;
  END IF;

  {{queue.lock_last_queued(dag_id="v_dag_id", into="v_last_queued_id")}}
  SELECT {{model/queue.upper_bound(dag_run_id="p_dag_run_id")}} INTO v_upper_bound;
  {{queue.by_catchup(
    catchup="p_catchup",
    in_any_case=scans.insert_links(dag_run_id="p_dag_run_id", count_into="v_links", events=model/queue.events(
      dag_id="v_dag_id", catchup="p_catchup", last_queued_id=queue.last_queued(variable="v_last_queued_id"), upper_bound="v_upper_bound")),
    without_catchup=scans.insert_links(dag_run_id="p_dag_run_id", count_into="v_links", events=model/queue.queued_events(
      dag_id="v_dag_id", last_queued_id=queue.last_queued(variable="v_last_queued_id"), upper_bound="v_upper_bound")))}}

  CALL settle_replays(p_dag_run_id, v_dag_id, v_upper_bound);
  {{queue.delete_spent_rows(
    dag_id="v_dag_id", dag_run_id="p_dag_run_id", links_from_queue="CASE WHEN NOT p_catchup THEN v_links END",
    is_spent=model/queue.is_spent_among_many(dag_id="v_dag_id", event_id="asset_event_id"))}}
  RETURN SELECT v_links AS linked, v_links AS consumed;
END
