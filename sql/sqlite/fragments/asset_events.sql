-- (id, timestamp) of the events of `asset_ids` between the bounds.
SELECT e.id, e.timestamp
FROM (
  {{asset_ids}}
) AS wanted
-- CROSS JOIN fixes the order: one index range for each asset, with or without statistics.
CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id
WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}
