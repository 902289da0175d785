-- Every asset id outside `assets` that has events, and some that have none. They come from the
-- events, not from asset or asset_alias_asset, because events outlive a deleted asset.
-- Finding the next id in the index costs more than trying one, so each find stands for eight.
WITH RECURSIVE found (asset_id) AS (
  -- SQLite would take every step before it looked at a condition further out.
  SELECT CAST((SELECT MIN(asset_id) FROM asset_event) AS BIGINT)
  WHERE {{> fragments/has_alias}}
  UNION ALL
  SELECT (SELECT MIN(asset_id) FROM asset_event WHERE asset_id >= found.asset_id + 8)
  FROM found
  WHERE found.asset_id IS NOT NULL
)
SELECT found.asset_id + step.column1 AS asset_id
FROM found
CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7)) AS step
WHERE found.asset_id + step.column1 NOT IN (
  {{assets}}
)
