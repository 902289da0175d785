-- How SQLite spells the procedural SQL in sql/routines. scripts/sqlite-steps.ts does away with its variables and IFs.
-- It has no row locks, since the caller's write lock covers every row.

-- name: for_update()

-- name: for_update_skip_locked()

-- name: lock_or_skip(table)

-- name: unless_there(table, column)
ON CONFLICT DO NOTHING

-- name: or_update(key, assignments)
-- The key goes unnamed, since a step must prepare even on a release where the table has another.
ON CONFLICT DO UPDATE SET {{assignments}}

-- name: lower_to_least(variable, list, query)
SELECT COALESCE(MIN((
  {{query}}
)), {{variable}})
FROM ({{spelling.numbers(array=list)}}) AS each_one
INTO {{variable}};

-- name: each_id()
each_one.id

-- name: delete_unlocked_queue_rows(dag_id)
DELETE FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}};

-- name: delete_unlocked(table, key, condition)
DELETE FROM {{table}} WHERE {{condition}};

-- name: begin_unless_blocked(name)

-- name: end_unless_blocked()

-- name: lock_at_once(table, condition)

-- name: lock_exceptions_at_once(rows)

-- name: allow_for_open_producers(closed_at, gaps)

-- name: refuse(if, code, message)
SELECT 'AL{{code}}' AS error_code, 'AL{{code}}: {{message}}' AS error_message WHERE {{if}};

-- name: take_write_lock()
-- A transaction that has read cannot wait for this lock.
UPDATE asset_link_progress SET id = id WHERE FALSE;

-- name: for_share()

-- name: name_limit(variable, value)

-- name: limit(variable, value)
{{value}}

-- name: stop_unless(condition)
-- A step cannot name a table or column that this release lacks, so such steps come last, after this.
STOP UNLESS {{condition}};
