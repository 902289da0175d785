-- name: tables()
{{rules/tables.all(name="TEXT", text="TEXT", time="TEXT", ids="TEXT", end=" WITHOUT ROWID;")}}

-- name: routine()
-- Notes a run's events in the record of deliveries, and prunes its Dag's part of the record. Call it in the
-- transaction that links the run.
{{guards.require_id(argument="dag_run_id")}}
{{guards.require_count(argument="lookback_seconds")}}

{{guards.require_run(misfit=rules/record.misfit())}}

{{rules/record.forget_if_empty(dag_id=dag_id(), dag_run_id=":dag_run_id", made_at=made_at())}};

{{rules/record.add_run(dag_id=dag_id(), dag_run_id=":dag_run_id", made_at=made_at())}};

SELECT TRUE AS recorded, {{until()}} IS NULL AS done;

{{rules/folding.fold(dag_id=dag_id(), until=until())}}

-- name: until()
({{rules/folding.until(dag_id=dag_id(), now=made_at(), lookback_seconds=":lookback_seconds")}})

-- name: made_at()
{{rules/record.made_at(dag_run_id=":dag_run_id")}}

-- name: dag_id()
{{rules/common.dag_of_run(dag_run_id=":dag_run_id")}}
