INSERT OR IGNORE INTO asset_link_migration (name, run_on) VALUES ('{{name}}', datetime('now'))
