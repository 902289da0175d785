-- Each asset's newest event, at one descent of idx_asset_id_timestamp for each asset.
WITH RECURSIVE newest AS (
  (SELECT asset_id, timestamp FROM asset_event ORDER BY asset_id DESC, timestamp DESC LIMIT 1)
  UNION ALL
  SELECT below.asset_id, below.timestamp
  FROM newest
  CROSS JOIN LATERAL (
    SELECT asset_id, timestamp
    FROM asset_event
    WHERE asset_id < newest.asset_id
    ORDER BY asset_id DESC, timestamp DESC
    LIMIT 1
  ) AS below
)
