-- name: asset_link_requeue_events()
-- Puts the events of the JSON array event_ids that the Dag has not had back in Airflow's queue, if a run can still get them.
-- unconsumed says whether the schedulers use that rule before 3.4. It returns those that it wrote a row for.
PROCEDURE (dag_id dag, event_ids text, unconsumed boolean) RETURNS (queued integer, queued_ids text)
DECLARE
  v_queued_ids text;
  v_queued integer;
BEGIN
  {{guards.require_fresh_snapshots(rule="requeue")}}
  {{guards.lock_dag(dag_id="p_dag_id", mode="SHARE")}}
  CALL requeue_listed(p_dag_id, p_event_ids, p_unconsumed, v_queued, v_queued_ids);
  RETURN SELECT v_queued AS queued, v_queued_ids AS queued_ids;
END
