-- The first-run floor is Airflow 3.3.1's. It counts direct references only, and a previous run
-- replaces it even when that run is the older of the two.
COALESCE(
  {{> fragments/previous_run}},
  CASE WHEN NOT {{include_backlog}} THEN
    (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = {{dag_id}})
  END,
  {{> fragments/beginning_of_time}}
)
