-- name: routine()
-- Links a run to the oldest p_max_events of the events that the window rule, or with p_unconsumed that rule,
-- has for it. If any are left it moves run_after back and keeps the Dag queued. Airflow 3.0 to 3.3.
-- The caller clears the queue, unless the result says that there are more.
CREATE OR REPLACE PROCEDURE asset_link_capped(
  p_dag_run_id bigint,
  p_max_events bigint,
  p_backlog boolean,
  p_unconsumed boolean,
  p_lookback_seconds bigint,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL,
  INOUT more boolean DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
DECLARE
  {{guards.variables()}}
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_passed timestamptz;
  v_has_run boolean;
  v_is_behind boolean;
  v_farthest timestamptz;
  v_horizon timestamptz;
  v_queued_at timestamptz;
  v_recorded_since timestamptz;
  v_spared bigint[];
  v_allowed bigint[]; -- NULL where no team filter applies.
BEGIN
  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_cap()}}
  {{guards.require_boolean(argument="backlog")}}
  {{guards.require_boolean(argument="unconsumed")}}
  {{guards.require_count(argument="lookback_seconds")}}
  {{rules/capped.require_schema()}}
  {{guards.require_transaction(rule="capped")}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/capped.misfit())}}
  more := {{rules/capped.more(dag_run_id="p_dag_run_id")}};
  {{guards.stop_if_linked()}}

  {{unconsumed.find_recorded_since()}}
  {{rules/capped.reach(
    dag_id="v_dag_id", run_after="v_run_after", unconsumed="p_unconsumed",
    by_window=rules/window.bounds(dag_id="v_dag_id", run_after="v_run_after", include_backlog="p_backlog"),
    by_unconsumed=rules/unconsumed.bounds(
      dag_id="v_dag_id", run_after="v_run_after", catchup="p_backlog", lookback_seconds="p_lookback_seconds",
      recorded_since="v_recorded_since"))}}
  INTO v_lower_bound, v_passed, v_has_run, v_is_behind, v_farthest;
  IF p_unconsumed THEN
    {{unconsumed.find_spared()}}
  END IF;

  {{rules/capped.horizon(
    dag_id="v_dag_id", unconsumed="p_unconsumed", passed="v_passed", farthest="v_farthest", max_events="p_max_events",
    spared=unconsumed.spared())}}
  INTO v_horizon;

  {{rules/capped.ending(
    dag_id="v_dag_id", run_after="v_run_after", unconsumed="p_unconsumed",
    lower_bound="v_lower_bound", passed="v_passed", has_run="v_has_run", is_behind="v_is_behind",
    farthest="v_farthest", max_events="p_max_events",
    oldest=rules/capped.oldest(dag_id="v_dag_id", passed="v_passed", and_one_more="p_max_events + 1", waiting=rules/capped.waiting(
      dag_id="v_dag_id", unconsumed="p_unconsumed", lower_bound="v_lower_bound", upper_bound="v_horizon",
      spared=unconsumed.spared())))}}
  INTO v_lower_bound, v_upper_bound, v_run_after, v_queued_at;

  {{unconsumed.link(assets=rules/capped.assets(dag_id="v_dag_id", unconsumed="p_unconsumed"))}}

  UPDATE dag_run SET run_after = v_run_after WHERE id = p_dag_run_id AND run_after <> v_run_after;
  UPDATE asset_dag_run_queue SET created_at = v_queued_at
  WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM asset_dag_run_queue WHERE target_dag_id = v_dag_id AND created_at < v_queued_at FOR UPDATE SKIP LOCKED
  ));
  more := {{rules/capped.more(dag_run_id="p_dag_run_id")}};
END
$$;
