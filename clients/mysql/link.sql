-- mysql --init-command='SET @run = 42' airflow < link.sql
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
BEGIN;
CALL asset_link_window(@run, true);
COMMIT;
