-- The ledger, the frame of a migration, and the script that `asset-link sql` prints.

-- name: ledger()
CREATE TABLE IF NOT EXISTS asset_link_migration (
  name TEXT NOT NULL PRIMARY KEY,
  run_on TEXT NOT NULL
) WITHOUT ROWID

-- name: record(name)
INSERT OR IGNORE INTO asset_link_migration (name, run_on) VALUES ('{{name}}', datetime('now'))

-- name: migration(routine, definition)
{{statement_table()}}

{{drop_routine(routine)}}

{{definition}}

-- name: statement_table()
CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

-- name: drop_routine(routine)
DELETE FROM asset_link_statement WHERE routine = '{{routine}}';

-- name: once(statements)
{{statements}}

-- name: script(use_schema, newest, routines, records)
-- Installs or upgrades airflow-asset-link, all or nothing. Safe to repeat.
-- Run it with: sqlite3 -bail

BEGIN IMMEDIATE;
{{ledger()}};

-- Outside a trigger there is no RAISE. A refusal is a failed constraint, which the error names.
CREATE TEMP TABLE asset_link_check (
  is_airflow CONSTRAINT "AL003: no Airflow 3 tables here; run airflow db migrate first" CHECK (is_airflow),
  is_newer CONSTRAINT "AL006: a newer airflow-asset-link is installed here" CHECK (NOT is_newer),
  was_accepted CONSTRAINT "nothing was installed" CHECK (was_accepted)
);
INSERT INTO asset_link_check (is_airflow, is_newer) VALUES (
  EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'dagrun_asset_event'),
  EXISTS (SELECT 1 FROM asset_link_migration WHERE name > '{{newest}}')
);

{{routines}}

{{records}}

-- Without -bail, sqlite3 goes on after a refusal. This undoes what it did since.
INSERT OR ROLLBACK INTO asset_link_check (was_accepted) SELECT COUNT(*) FROM asset_link_check;
DROP TABLE IF EXISTS temp.asset_link_check;
COMMIT;

-- name: tables()
{{model/tables.all(name="TEXT", text="TEXT", list="TEXT", time="TEXT", end=" WITHOUT ROWID;", index_by_state="", index_by_end="")}}

CREATE INDEX IF NOT EXISTS asset_link_exception_by_state ON asset_link_exception (state, dag_id, event_at, event_id);

CREATE INDEX IF NOT EXISTS asset_link_seen_pause_by_end ON asset_link_seen_pause (last_id);

{{statement_table()}}
