-- name: settle_replays()
-- What was asked for again, and this run has, is spent from now on.
INLINE PROCEDURE (dag_run_id id, dag_id dag, upper_bound time)
DECLARE
  v_has_replays boolean;
BEGIN
  -- It is asked first, since on MySQL the UPDATE would wait for a row that a sweep has yet to commit.
  SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE {{is_pending(dag_id="p_dag_id", upper_bound="p_upper_bound")}})
  INTO v_has_replays;
  IF v_has_replays THEN
    UPDATE asset_link_exception SET state = 'replayed', dag_run_id = p_dag_run_id,
      again_at = {{model/mark.asked_before(time=model/runs.made_at(dag_run_id="p_dag_run_id"))}}
    WHERE {{is_pending(dag_id="p_dag_id", upper_bound="p_upper_bound")}}
      AND {{model/runs.has_event(dag_run_id="p_dag_run_id", event_id="asset_link_exception.event_id")}};
  END IF;
END

-- name: is_pending(dag_id, upper_bound)
state = 'owed' AND dag_id = {{dag_id}} AND event_at <= {{upper_bound}} AND again_at IS NOT NULL
