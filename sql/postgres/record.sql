-- name: tables()
{{rules/tables.all(name="VARCHAR(250)", text="TEXT", time="TIMESTAMPTZ", ids="BIGINT[]", end=";")}}

-- name: routine()
-- Notes a run's events in the record of deliveries, and prunes its Dag's part of the record. Call it in the
-- transaction that links the run. For an account that may not keep the record, it does nothing.
CREATE OR REPLACE PROCEDURE asset_link_record(
  p_dag_run_id bigint,
  p_lookback_seconds bigint,
  INOUT recorded boolean DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
DECLARE
  {{guards.variables()}}
  v_made_at timestamptz;
  v_until timestamptz;
BEGIN
  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_count(argument="lookback_seconds")}}

  recorded := has_table_privilege(to_regclass('asset_link_run'), 'DELETE') IS TRUE;
  IF NOT recorded THEN
    RETURN;
  END IF;

  {{guards.require_run(misfit=rules/record.misfit())}}
  v_made_at := {{rules/record.made_at(dag_run_id="p_dag_run_id")}};

  {{rules/record.forget_if_empty(dag_id="v_dag_id", dag_run_id="p_dag_run_id", made_at="v_made_at")}};
  {{rules/record.add_run(dag_id="v_dag_id", dag_run_id="p_dag_run_id", made_at="v_made_at")}};

  {{rules/folding.until(dag_id="v_dag_id", now="v_made_at", lookback_seconds="p_lookback_seconds")}}
  INTO v_until;
  IF v_until IS NOT NULL THEN
    {{guards.lock_dag()}}
    {{rules/folding.fold(dag_id="v_dag_id", until="v_until")}}
  END IF;
END
$$;

-- name: read(query, into)
-- Leaves the variables as they are for an account that may not read the record.
IF has_table_privilege(to_regclass('asset_link_run'), 'SELECT')
  AND has_table_privilege(to_regclass('asset_link_stretch'), 'SELECT')
  AND has_table_privilege(to_regclass('asset_link_dismissal'), 'SELECT')
THEN
  {{query}}
  INTO {{into}};
END IF;
