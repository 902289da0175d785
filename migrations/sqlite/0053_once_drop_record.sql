-- No routine reads the old record any more.
DROP TABLE IF EXISTS asset_link_run;
DROP TABLE IF EXISTS asset_link_stretch;
