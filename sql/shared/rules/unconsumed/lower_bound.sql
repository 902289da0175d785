-- The latest of the bounds that apply. MAX skips NULL on every engine, which GREATEST does not.
(
  SELECT MAX(bound)
  FROM (
    SELECT {{> fragments/lookback_start}} AS bound
    UNION ALL
    SELECT MIN(created_at)
    FROM (
      SELECT created_at FROM dag_schedule_asset_reference WHERE dag_id = {{dag_id}}
      UNION ALL
      SELECT created_at FROM dag_schedule_asset_alias_reference WHERE dag_id = {{dag_id}}
      UNION ALL
      SELECT created_at FROM dag_schedule_asset_name_reference WHERE dag_id = {{dag_id}}
      UNION ALL
      SELECT created_at FROM dag_schedule_asset_uri_reference WHERE dag_id = {{dag_id}}
    ) AS reference
    WHERE NOT {{catchup}}
    UNION ALL
    SELECT {{> fragments/beginning_of_time}}
  ) AS candidates
)
