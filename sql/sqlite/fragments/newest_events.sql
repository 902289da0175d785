-- Each asset's newest event, at two descents of idx_asset_id_timestamp for each asset.
WITH RECURSIVE stepped (asset_id) AS (
  SELECT MAX(asset_id) FROM asset_event
  UNION ALL
  SELECT (SELECT MAX(asset_id) FROM asset_event WHERE asset_id < stepped.asset_id)
  FROM stepped
  WHERE asset_id IS NOT NULL
),
newest AS (
  SELECT asset_id, (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = stepped.asset_id) AS timestamp
  FROM stepped
)
