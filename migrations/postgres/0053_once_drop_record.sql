SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- No routine reads the old record any more.
DROP TABLE IF EXISTS asset_link_run;
DROP TABLE IF EXISTS asset_link_stretch;
