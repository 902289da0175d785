-- How MySQL finds the latest events of several assets, each from a time of its own.

-- name: events(columns, since)
-- The events `e` of each row of `source`. It ends in its WHERE clause.
SELECT /*+ INDEX(e idx_asset_id_timestamp) NO_BNL(e) NO_MERGE(source) */ {{columns}}
FROM source
-- Joined by a range, for the reason given in `scans.asset_events`.
STRAIGHT_JOIN asset_event AS e ON e.asset_id >= source.asset_id AND e.asset_id <= source.asset_id
WHERE e.timestamp > {{since}}
