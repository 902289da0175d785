-- How PostgreSQL finds the latest events of several assets, each from a time of its own.

-- name: events(columns, since)
-- The events `e` of each row of `source`. It ends in its WHERE clause.
SELECT {{columns}}
FROM source
CROSS JOIN LATERAL (
  SELECT id, timestamp
  FROM asset_event
  WHERE asset_id = source.asset_id AND timestamp > {{since}}
  OFFSET 0 -- One index range for each asset, whatever the statistics say.
) AS e
WHERE TRUE
