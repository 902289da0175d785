-- How SQLite finds the latest events of several assets, each from a time of its own.

-- name: events(columns, since)
-- The events `e` of each row of `source`. It ends in its WHERE clause.
SELECT {{columns}}
FROM source
CROSS JOIN asset_event AS e ON e.asset_id = source.asset_id
WHERE e.timestamp > {{since}}
