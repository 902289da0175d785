-- name: finish_link()
-- What follows the links of the default rule, capped or not. is_cut says that the Dag is owed more.
INLINE PROCEDURE (dag_run_id id, dag_id dag, run_is_new boolean, is_cut boolean, swept_id integer, mark record, links record)
DECLARE
  v_has_reference, v_may_have_teams boolean;
  v_barred text;
BEGIN
  -- The run goes up to its newest event, so that Airflow's own window can take over and repeat nothing. But Airflow starts no run
  -- before its run_after, so that moves towards the event only on the near side of now.
  UPDATE dag_run SET run_after = {{run_after(links="p_links")}}
  WHERE id = p_dag_run_id AND run_after <> {{run_after(links="p_links")}} AND p_links_count > 0;

  CALL move_mark(
    p_dag_id, p_dag_run_id, p_dag_run_id, p_run_is_new, p_links_count > 0, p_swept_id, p_mark, p_links,
    {{model/runs.event_ids(dag_run_id="p_dag_run_id")}},
    {{model/runs.has_event(dag_run_id="p_dag_run_id", event_id="asset_link_exception.event_id")}});

  -- With no link and no sweep, a row may stand for a late event that another scheduler is just noting.
  IF NOT p_is_cut AND (p_links_count > 0 OR p_swept_id IS NOT NULL) THEN
    {{steps.delete_unlocked_queue_rows(dag_id="p_dag_id")}}
  END IF;

  SELECT EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id)
    OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id), FALSE
  INTO v_has_reference, v_may_have_teams;
  IF v_has_reference THEN
    {{model/releases.find_teams(into="v_may_have_teams")}}
  END IF;
  {{steps.stop_unless(condition="v_may_have_teams")}}
  -- It takes links back, since the statement that writes them must prepare where the teams' tables are missing.
  IF v_may_have_teams THEN
    SELECT {{spelling.json_list(item="link.event_id")}}
    FROM dagrun_asset_event AS link
    WHERE link.dag_run_id = p_dag_run_id AND EXISTS ({{model/teams.exist()}})
      AND {{model/teams.let_default_rule_link(
        dag_id="p_dag_id", event_id="link.event_id", is_allowed=model/teams.allowed(dag_id="p_dag_id", event_id="link.event_id"))}} IS NOT TRUE
    INTO v_barred;
    DELETE FROM dagrun_asset_event
    WHERE dag_run_id = p_dag_run_id AND {{scans.is_in(value="event_id", set=spelling.numbers(array="v_barred"))}} IS TRUE;
    {{model/mark.set_exceptions(rows=model/mark.rows_for_list(dag_id="p_dag_id", ids="v_barred"), state="'unknown'", dag_run_id="NULL")}};
    SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id INTO p_links_count;
  END IF;
END

-- name: run_after(links)
-- The middle one of three times.
GREATEST(LEAST(run_after, {{links}}_made_at), LEAST(GREATEST(run_after, {{links}}_made_at), {{links}}_newest_at))
