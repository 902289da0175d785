-- name: routine()
-- Says how many events each run with an id from :first_run_id to :last_run_id has left with no run and no
-- queue row. Call it once the queue is cleared. Writes nothing and locks nothing. Airflow 3.0 to 3.3.
{{guards.require_id(argument="first_run_id")}}
{{guards.require_id(argument="last_run_id")}}
{{rules/window.require_schema(rule="window")}}

{{rules/stranded.of_runs(first_run_id=":first_run_id", last_run_id=":last_run_id")}};
