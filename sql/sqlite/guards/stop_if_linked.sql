SELECT 0 AS linked, COUNT(*) AS consumed, COUNT(*) > 0 AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id;
