-- name: open_mark()
-- Readies a Dag's mark for a run, reads it, and sweeps. its_events is how many the caller is about to read, and may use the mark.
INLINE PROCEDURE (
  dag_run_id id, dag_id dag, catchup boolean, lookback_seconds count, its_events integer,
  run_is_new boolean, swept_id integer, mark record
)
DECLARE
  v_mark_is_current boolean;
  v_most_events integer;
BEGIN
  -- A mark is current if the Dag has had no run, and no new version, since the run that last moved it.
  SELECT
    (
      SELECT {{model/mark.has_its_run()}} AND NOT {{scans.has_later_run(dag_id="p_dag_id", after_id="mark.dag_run_id", other_than="p_dag_run_id")}}
        AND NOT {{model/mark.is_redefined(dag_id="p_dag_id")}}
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = p_dag_id
    ) IS TRUE,
    NOT {{model/mark.covers_run()}}
  FROM dag_run AS run
  WHERE run.id = p_dag_run_id
  INTO v_mark_is_current, p_run_is_new;
  IF NOT v_mark_is_current THEN
    CALL asset_link_resume(p_dag_run_id, p_catchup, p_lookback_seconds);
  END IF;

  {{model/mark.read(dag_id="p_dag_id", mark="p_mark")}}

  -- A link that is ahead of the sweep needs an exception, which costs as much as sweeping ten events.
  SELECT {{model/mark.sweep_batch()}} + CASE
    WHEN (SELECT MAX(id) FROM asset_event) > (SELECT swept_id FROM asset_link_progress) + {{model/mark.sweep_batch()}} THEN 10 * p_its_events
    ELSE 0
  END
  INTO v_most_events;
  CALL try_to_sweep(p_lookback_seconds, v_most_events, p_swept_id);
  -- The sweep may have gone back, and the mark with it.
  SELECT alias_event_id FROM asset_link_mark WHERE dag_id = p_dag_id INTO p_mark_alias_event_id;
END
