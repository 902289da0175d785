-- name: asset_link_queue_run_after()
-- Returns the run_after for a batched run that does not exist yet: the timestamp of the latest event
-- that asset_link_queue would link, as UTC text, and that event's id. Both are NULL if there is none. Airflow 3.4.
PROCEDURE (dag_id dag, catchup boolean) RETURNS (run_after text, event_id integer)
DECLARE
  v_last_queued_id integer;
BEGIN
  {{model/releases.require_queue_of_events()}}
  {{queue.try_last_queued(dag_id="p_dag_id", into="v_last_queued_id")}}
  RETURN SELECT {{times.literal_text(time="MAX(latest.timestamp)")}} AS run_after, MAX(latest.id) AS event_id
  FROM (
    SELECT candidate.id, candidate.timestamp
    FROM (
      {{model/queue.events(
        dag_id="p_dag_id", catchup="p_catchup", last_queued_id=queue.last_queued(variable="v_last_queued_id"), upper_bound=times.end_of_time())}}
    ) AS candidate
    ORDER BY candidate.timestamp DESC, candidate.id DESC
    LIMIT 1
  ) AS latest;
END
