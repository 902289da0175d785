-- The ledger, the frame of a migration, and the script that `asset-link sql` prints.

-- name: lock()
-- A transaction's lock, since a session's would be left on a PgBouncer backend. The key is "assetlnk".
SET LOCAL lock_timeout = '60s';
SELECT pg_advisory_xact_lock(7022083123582889579)

-- name: enter_schema()
-- Until this transaction ends, names mean the schema that holds Airflow's tables and no other.
SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event')

-- name: ledger()
-- As node-pg-migrate makes it.
CREATE TABLE IF NOT EXISTS asset_link_migration (
  id serial PRIMARY KEY,
  name varchar(255) NOT NULL,
  run_on timestamp NOT NULL
)

-- name: record(name)
INSERT INTO asset_link_migration (name, run_on)
SELECT '{{name}}', now()
WHERE NOT EXISTS (SELECT FROM asset_link_migration WHERE name = '{{name}}')

-- name: migration(routine, definition)
{{once(statements="{{definition}}")}}

-- name: once(statements)
{{enter_schema()}};

{{statements}}

-- name: drop_routine(routine)
DROP PROCEDURE IF EXISTS {{routine}};

-- name: script(use_schema, newest, routines, records)
-- Installs or upgrades airflow-asset-link, all or nothing. Safe to repeat.
-- Run it with: psql -v ON_ERROR_STOP=1

BEGIN ISOLATION LEVEL READ COMMITTED;
{{lock()}};
{{use_schema}}
{{enter_schema()}};

DO $$
BEGIN
  IF to_regclass('dagrun_asset_event') IS NULL THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: no Airflow 3 tables here; run airflow db migrate first';
  END IF;
  {{ledger()}};
  IF EXISTS (SELECT FROM asset_link_migration WHERE name > '{{newest}}') THEN
    RAISE SQLSTATE 'AL006' USING MESSAGE = 'AL006: a newer airflow-asset-link is installed here';
  END IF;
END
$$;

{{routines}}

{{records}}

COMMIT;

-- name: tables()
{{model/tables.all(name="VARCHAR(250)", text="TEXT", list="TEXT", time="TIMESTAMPTZ", end=";", index_by_state="", index_by_end="")}}

-- Partial, or a plan made while the table was tiny could use it to look for one event.
CREATE INDEX IF NOT EXISTS asset_link_exception_by_state ON asset_link_exception (state, dag_id, event_at, event_id)
WHERE state IN ('owed', 'delivered');

CREATE INDEX IF NOT EXISTS asset_link_seen_pause_by_end ON asset_link_seen_pause (last_id);
