{{let dag_id="{{> fragments/run_dag_id}}" run_after="{{> fragments/run_run_after}}"}}
{{> fragments/rule_applied}}
SELECT
  {{> fragments/run_misfit}} AS misfit,
  later_than,
  no_later_than,
  (SELECT COUNT(*) FROM selected) AS selected,
  (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id) AS consumed
FROM printed_bounds
