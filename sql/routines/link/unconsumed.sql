-- name: asset_link_unconsumed()
-- Links a run to every event that its Dag is owed, and moves the Dag's mark and the run's run_after past them.
-- It clears the Dag's queue. Airflow 3.0 to 3.3.
PROCEDURE (dag_run_id id, catchup boolean, lookback_seconds count) RETURNS (linked integer, consumed integer)
DECLARE
  v_dag_id dag;
  v_run_after time;
  v_swept_id integer;
  v_run_is_new boolean;
  {{model/mark.variables(mark="v_mark")}}
  {{model/mark.link_variables(links="v_links")}}
BEGIN
  {{model/releases.require_queue_of_assets(rule="unconsumed")}}
  {{guards.require_fresh_snapshots(rule="unconsumed")}}
  {{guards.lock_dag_of_run(dag_run_id="p_dag_run_id")}}
  CALL lock_run(p_dag_run_id, {{model/runs.misfit(dag_run_id="p_dag_run_id", reason=model/owed.misfit())}}, v_dag_id, v_run_after, v_links_count);
  IF v_links_count > 0 THEN
    RETURN SELECT 0 AS linked, v_links_count AS consumed;
  END IF;

  CALL open_mark(
    p_dag_run_id, v_dag_id, p_catchup, p_lookback_seconds, {{backlog(dag_id="v_dag_id", mark="v_mark")}}, v_run_is_new, v_swept_id, v_mark);
  CALL note_unswept_late_events(v_dag_id, v_swept_id, v_mark);

  INSERT INTO dagrun_asset_event (dag_run_id, event_id)
  SELECT p_dag_run_id, owed.id
  FROM (
    {{model/owed.events(dag_id="v_dag_id", mark="v_mark", is_left_out=model/owed.already_linked_by_airflow(dag_id="v_dag_id", mark="v_mark"))}}
  ) AS owed
  ORDER BY owed.timestamp, owed.id;

  {{model/mark.measure_links(dag_run_id="p_dag_run_id", event_ids=model/runs.event_ids(dag_run_id="p_dag_run_id"), swept_id="v_swept_id", links="v_links")}}
  CALL finish_link(p_dag_run_id, v_dag_id, v_run_is_new, FALSE, v_swept_id, v_mark, v_links);
  RETURN SELECT v_links_count AS linked, v_links_count AS consumed;
END

-- name: backlog(dag_id, mark)
SELECT COUNT(*)
FROM (
  {{model/owed.beyond_mark(dag_id, mark, until=times.end_of_time(), until_id=spelling.highest_id(), is_left_out="FALSE")}}
) AS backlog
