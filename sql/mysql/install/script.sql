-- Installs or upgrades airflow-asset-link. Safe to repeat, and a second run finishes one that stopped.
-- Run it with the mysql client, without --force.

{{use_schema}}
-- Outside a procedure there is no SIGNAL. A refusal is an invalid sql_mode, which the error quotes.
SET sql_mode = IF(
  EXISTS (
    SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'dagrun_asset_event'
  ),
  @@sql_mode,
  'AL003: no Airflow 3 tables here; run airflow db migrate first'
);
{{> install/ledger}};
SET sql_mode = IF(
  EXISTS (SELECT 1 FROM asset_link_migration WHERE name NOT IN ({{names}})),
  'AL006: a newer airflow-asset-link is installed here',
  @@sql_mode
);

{{migrations}}

COMMIT;
