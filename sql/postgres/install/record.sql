INSERT INTO asset_link_migration (name, run_on)
SELECT '{{name}}', now()
WHERE NOT EXISTS (SELECT FROM asset_link_migration WHERE name = '{{name}}')
