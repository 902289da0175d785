-- name: open_mark()
-- Readies a Dag's mark for a run, sweeps, and reads the mark.
INLINE PROCEDURE (
  dag_run_id id, dag_id dag, catchup boolean, lookback_seconds count, most_events id,
  run_is_new boolean, swept record, mark record
)
DECLARE
  v_mark_is_current boolean;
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

  CALL try_to_sweep(p_lookback_seconds, p_most_events, p_swept);

  {{model/mark.read(dag_id="p_dag_id", mark="p_mark")}}
END
