-- psql -v run=42 -f link.sql airflow
\set ON_ERROR_STOP on
BEGIN ISOLATION LEVEL READ COMMITTED;
CALL asset_link_window(:'run', true);
COMMIT;
