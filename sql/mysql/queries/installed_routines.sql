-- The definition is NULL for all but the definer and accounts with SHOW_ROUTINE.
SELECT routine_name AS name, routine_definition AS definition
FROM information_schema.routines
WHERE routine_schema = DATABASE() AND routine_type = 'PROCEDURE' AND LEFT(routine_name, 11) = 'asset_link_'
