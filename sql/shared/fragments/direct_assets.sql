-- The assets in the Dag's schedule.
SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = {{dag_id}}
