-- Installs or upgrades airflow-asset-link, all or nothing. Safe to repeat.
-- Run it with: sqlite3 -bail

BEGIN IMMEDIATE;
{{> install/ledger}};

-- Outside a trigger there is no RAISE. A refusal is a failed constraint, which the error names.
CREATE TEMP TABLE asset_link_check (
  is_airflow CONSTRAINT "AL003: no Airflow 3 tables here; run airflow db migrate first" CHECK (is_airflow),
  is_newer CONSTRAINT "AL006: a newer airflow-asset-link is installed here" CHECK (NOT is_newer),
  passed CONSTRAINT "nothing was installed" CHECK (passed)
);
INSERT INTO asset_link_check (is_airflow, is_newer) VALUES (
  EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'dagrun_asset_event'),
  EXISTS (SELECT 1 FROM asset_link_migration WHERE name NOT IN ({{names}}))
);

{{migrations}}

-- Without -bail, sqlite3 goes on after a refusal. This undoes what it did since.
INSERT OR ROLLBACK INTO asset_link_check (passed) SELECT COUNT(*) FROM asset_link_check;
DROP TABLE IF EXISTS temp.asset_link_check;
COMMIT;
