-- The ledger, the frame of a migration, and the script that `asset-link sql` prints.

-- name: lock()
-- Lock names are server-wide. The answer is 0, not an error, when the wait runs out.
SELECT GET_LOCK(LEFT(CONCAT('asset_link:', DATABASE()), 64), 60) AS locked

-- name: unlock()
DO RELEASE_LOCK(LEFT(CONCAT('asset_link:', DATABASE()), 64))

-- name: ledger()
CREATE TABLE IF NOT EXISTS asset_link_migration (
  name VARCHAR(255) CHARACTER SET ascii NOT NULL PRIMARY KEY,
  run_on DATETIME NOT NULL
)

-- name: record(name)
INSERT IGNORE INTO asset_link_migration (name, run_on) VALUES ('{{name}}', UTC_TIMESTAMP())

-- name: migration(routine, definition)
{{once(statements="{{drop_routine(routine)}}
{{definition}}$$")}}

-- name: drop_routine(routine)
-- An account may drop only a routine that it has made, even with IF EXISTS.
CREATE PROCEDURE IF NOT EXISTS {{routine}}() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE {{routine}}$$

-- name: once(statements)
DELIMITER $$
{{statements}}
DELIMITER ;

-- name: script(use_schema, newest, routines, records)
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
{{ledger()}};
SET sql_mode = IF(
  EXISTS (SELECT 1 FROM asset_link_migration WHERE name > '{{newest}}'),
  'AL006: a newer airflow-asset-link is installed here',
  @@sql_mode
);

{{routines}}

{{records}}

COMMIT;

-- name: tables()
{{model/tables.all(
  name="VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", text="TEXT CHARACTER SET utf8mb4", time="TIMESTAMP(6)",
  list="LONGTEXT CHARACTER SET utf8mb4", end="$$",
  index_by_state=", KEY by_state (state, dag_id, event_at, event_id)", index_by_end=", KEY by_end (last_id)")}}
