-- The window rule, Airflow 3.0 to 3.3: a run takes its Dag's events since the previous run.

-- name: asset_link_window()
-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
PROCEDURE (dag_run_id id, include_backlog boolean) RETURNS (linked integer, consumed integer)
DECLARE
  {{guards.variables()}}
  v_lower_bound, v_upper_bound time;
  v_links integer;
BEGIN
  {{require_schema(rule="window")}}
  {{guards.require_any_transaction()}}
  {{rules/checks.unlinked_run(misfit=misfit(), more="")}}

  SELECT {{times.in_utc()}} lower_bound, upper_bound
  FROM (
    {{bounds(dag_id=guards.dag_id(), run_after="v_run_after", include_backlog="p_include_backlog")}}
  ) AS bounds
  INTO v_lower_bound, v_upper_bound;
  {{scans.insert_links(events=events(dag_id=guards.dag_id(), lower_bound="v_lower_bound", upper_bound="v_upper_bound"))}}
  RETURN SELECT v_links AS linked, v_links AS consumed;
END

-- name: bounds(dag_id, run_after, include_backlog)
-- Events are later than lower_bound, and no later than upper_bound.
SELECT
  -- The first-run floor is Airflow 3.3.1's. It counts direct references only, and a previous run
  -- replaces it even when that run is the older of the two.
  COALESCE(
    {{scans.previous_run(dag_id, run_after)}},
    CASE WHEN NOT {{include_backlog}} THEN
      (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = {{dag_id}})
    END,
    {{times.beginning_of_time()}}
  ) AS lower_bound,
  -- Airflow sets run_after to the end of the window.
  {{run_after}} AS upper_bound

-- name: events(dag_id, lower_bound, upper_bound)
-- The Dag's direct and alias events between the bounds. As in Airflow, name and URI references
-- play no part, and consumed events are not left out.
{{rules/common.scheduled_events(dag_id, assets=rules/common.direct_assets(dag_id), lower_bound, upper_bound)}}

-- name: misfit()
-- Why the dag_run row `run` cannot take this rule, or NULL.
CASE
  WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
  WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
END

-- name: require_schema(rule)
-- Every column that the rule reads is still there in 3.4, so only this stops it giving a wrong answer.
{{guards.require_schema(table="asset_dag_run_queue", column="asset_id", present="TRUE",
  message="the {{rule}} rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule")}}
{{guards.require_schema(table="asset_dag_run_queue", column="asset_event_id", present="FALSE",
  message="the {{rule}} rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule")}}

-- name: rights()
{{rules/common.schedule_rights()}}
