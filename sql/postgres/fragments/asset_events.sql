-- (id, timestamp) of the events of `asset_ids` between the bounds.
SELECT e.id, e.timestamp
FROM (
  {{asset_ids}}
) AS wanted
CROSS JOIN LATERAL (
  SELECT id, timestamp
  FROM asset_event
  WHERE asset_id = wanted.asset_id AND timestamp > {{lower_bound}} AND timestamp <= {{upper_bound}}
  OFFSET 0 -- One index range for each asset, whatever the statistics say.
) AS e
