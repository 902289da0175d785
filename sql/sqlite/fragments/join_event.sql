CROSS JOIN asset_event AS e ON e.id = {{event_id}}
