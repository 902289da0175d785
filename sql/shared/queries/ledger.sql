SELECT name FROM asset_link_migration ORDER BY name
