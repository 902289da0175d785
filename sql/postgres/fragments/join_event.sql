-- Joins the event `e` by its key. A plain join, planned while the table was tiny, scans it for each row.
CROSS JOIN LATERAL (SELECT id, timestamp FROM asset_event WHERE id = {{event_id}} OFFSET 0) AS e
