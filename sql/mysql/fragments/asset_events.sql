-- (id, timestamp) of the events of `asset_ids` between the bounds.
SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) */ e.id, e.timestamp
FROM (
  {{asset_ids}}
) AS wanted
-- Joined by =, MySQL reads all of an asset's history. Joined by a range, it plans an index range
-- for each asset, and that range takes in the bounds.
STRAIGHT_JOIN asset_event AS e ON e.asset_id >= wanted.asset_id AND e.asset_id <= wanted.asset_id
WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}
