-- name: note_unswept_late_events()
-- Whoever holds the sweep's lock may never commit, so without it we look for this Dag's late events ourselves.
INLINE PROCEDURE (dag_id dag, swept_id integer, mark record)
DECLARE
  v_late text;
BEGIN
  IF p_swept_id IS NULL THEN
    SELECT {{spelling.json_list(item="e.id")}}
    {{model/owed.unswept_late_events(dag_id="p_dag_id", mark="p_mark")}}
    INTO v_late;
  END IF;
  IF v_late <> '[]' THEN
    {{steps.begin_unless_blocked(name="late")}}
    {{steps.lock_exceptions_at_once(rows=model/mark.rows_for_list(dag_id="p_dag_id", ids="v_late"))}}
    {{model/mark.add_exceptions(rows=model/mark.rows_for_list(dag_id="p_dag_id", ids="v_late"), state="'owed'", dag_run_id="NULL")}};
    {{steps.end_unless_blocked()}}
  END IF;
END
