INSERT IGNORE INTO asset_link_migration (name, run_on) VALUES ('{{name}}', UTC_TIMESTAMP())
