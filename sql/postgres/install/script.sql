-- Installs or upgrades airflow-asset-link, all or nothing. Safe to repeat.
-- Run it with: psql -v ON_ERROR_STOP=1

BEGIN ISOLATION LEVEL READ COMMITTED;
{{> install/lock}};
{{use_schema}}
{{> install/enter_schema}};

DO $$
BEGIN
  IF to_regclass('dagrun_asset_event') IS NULL THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: no Airflow 3 tables here; run airflow db migrate first';
  END IF;
  {{> install/ledger}};
  IF EXISTS (SELECT FROM asset_link_migration WHERE name NOT IN ({{names}})) THEN
    RAISE SQLSTATE 'AL006' USING MESSAGE = 'AL006: a newer airflow-asset-link is installed here';
  END IF;
END
$$;

{{migrations}}

COMMIT;
