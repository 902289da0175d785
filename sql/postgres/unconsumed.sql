-- name: routine()
-- Links a run to every visible event of its Dag, by any route, that the Dag has not consumed, looking
-- back p_lookback_seconds before the previous run. Opt-in, Airflow 3.0 to 3.3. The caller clears the queue.
CREATE OR REPLACE PROCEDURE asset_link_unconsumed(
  p_dag_run_id bigint,
  p_catchup boolean,
  p_lookback_seconds bigint,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
DECLARE
  {{guards.variables()}}
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_recorded_since timestamptz;
  v_spared bigint[];
  v_allowed bigint[]; -- NULL where no team filter applies.
BEGIN
  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{guards.require_count(argument="lookback_seconds")}}
  {{rules/unconsumed.require_schema()}}
  {{guards.require_transaction(rule="unconsumed")}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/unconsumed.misfit())}}
  {{guards.stop_if_linked()}}

  {{find_recorded_since()}}
  {{scans.read_bounds(bounds=rules/unconsumed.bounds(
    dag_id="v_dag_id",
    run_after="v_run_after",
    catchup="p_catchup",
    lookback_seconds="p_lookback_seconds",
    recorded_since="v_recorded_since"))}}
  {{find_spared()}}

  {{link(assets=rules/unconsumed.assets(dag_id="v_dag_id"))}}
END
$$;

-- name: find_recorded_since()
{{record.read(query="SELECT {{rules/record.subscribed_since(dag_id=dag_id())}}", into="v_recorded_since")}}

-- name: find_spared()
{{record.read(query=spared_ids(), into="v_spared")}}

-- name: spared_ids()
SELECT array_agg(id)
FROM (
  {{rules/unconsumed.spared(dag_id=dag_id(), lower_bound="v_lower_bound")}}
) AS spared

-- name: spared()
SELECT unnest(v_spared)

-- name: dag_id()
v_dag_id

-- name: link(assets)
-- A caller that may not read the teams has none: Airflow's own account must, wherever they are in use.
IF {{rules/unconsumed.has_reference(dag_id="v_dag_id")}}
  AND {{guards.has_column(table="dag_schedule_asset_reference", column="allow_producer_teams")}}
  AND has_table_privilege(to_regclass('dag_bundle_team'), 'SELECT')
THEN
  IF EXISTS ({{rules/teams.exist()}}) THEN
    v_allowed := ARRAY(
      {{rules/unconsumed.allowed_by_reference(dag_id="v_dag_id", lower_bound="v_lower_bound", upper_bound="v_upper_bound")}}
    );
  END IF;
END IF;

{{scans.insert_links(events=rules/unconsumed.events_within_teams(
  dag_id="v_dag_id", assets, lower_bound="v_lower_bound", upper_bound="v_upper_bound", spared=spared(),
  is_allowed="v_allowed IS NULL OR offered.id IN (SELECT unnest(v_allowed))"))}}
