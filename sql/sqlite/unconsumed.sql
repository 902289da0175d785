-- name: routine()
-- Links a run to every visible event of its Dag, by any route, that the Dag has not consumed, looking
-- back :lookback_seconds before the previous run. Opt-in, Airflow 3.0 to 3.3. The caller clears the queue.
{{guards.require_id(argument="dag_run_id")}}
{{guards.require_boolean(argument="catchup")}}
{{guards.require_count(argument="lookback_seconds")}}
{{rules/unconsumed.require_schema()}}

{{guards.require_run(misfit=rules/unconsumed.misfit())}}
{{guards.stop_if_linked()}}

{{scans.keep(table="asset_link_bounds", columns="lower_bound, upper_bound", query=bounds())}}

{{scans.insert_links_sparing(
  spared=rules/unconsumed.spared(dag_id=dag_id(), lower_bound=lower_bound()),
  events=rules/unconsumed.events(
    dag_id=dag_id(), assets=rules/unconsumed.assets(dag_id=dag_id()), spared="SELECT id FROM spared",
    lower_bound=lower_bound(), upper_bound="(SELECT upper_bound FROM asset_link_bounds)"))}}

-- A step cannot be passed over, nor name a table that is missing. So the teams come last, and take links back.
SELECT changes() AS linked, changes() AS consumed, NOT {{may_have_teams()}} AS done;

{{unlink_other_teams()}}

SELECT COUNT(*) AS linked, COUNT(*) AS consumed FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id;

-- name: bounds()
SELECT 1, lower_bound, upper_bound
FROM (
  {{rules/unconsumed.bounds(
    dag_id=dag_id(),
    run_after=rules/common.run_after_of_run(dag_run_id=":dag_run_id"),
    catchup=":catchup",
    lookback_seconds=":lookback_seconds",
    recorded_since=rules/record.subscribed_since(dag_id=dag_id()))}}
)

-- name: lower_bound()
(SELECT lower_bound FROM asset_link_bounds)

-- name: may_have_teams()
(
  {{rules/unconsumed.has_reference(dag_id=dag_id())}}
  AND {{guards.has_column(table="dag_schedule_asset_reference", column="allow_producer_teams")}}
)

-- name: dag_id()
{{rules/common.dag_of_run(dag_run_id=":dag_run_id")}}

-- name: unlink_other_teams()
DELETE FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id
  AND EXISTS ({{rules/teams.exist()}})
  AND {{rules/unconsumed.passes_teams(
    dag_id=dag_id(), event_id="dagrun_asset_event.event_id",
    is_allowed=rules/teams.allowed(dag_id=dag_id(), event_id="dagrun_asset_event.event_id"))}} IS NOT TRUE;
