-- How PostgreSQL spells the procedural SQL in sql/routines.

-- name: for_update()
FOR UPDATE

-- name: for_update_skip_locked()
FOR UPDATE SKIP LOCKED

-- name: lock_or_skip(table)
FOR UPDATE OF {{table}} SKIP LOCKED

-- name: unless_there(table, column)
ON CONFLICT DO NOTHING

-- name: or_update(key, assignments)
ON CONFLICT ({{key}}) DO UPDATE SET {{assignments}}

-- name: lower_to_least(variable, list, query)
SELECT LEAST({{variable}}, MIN((
  {{query}}
)))
FROM ({{spelling.numbers(array=list)}}) AS each_one
INTO {{variable}};

-- name: each_id()
each_one.id

-- name: delete_unlocked_queue_rows(dag_id)
DELETE FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id}}
  AND asset_id = ANY (ARRAY(SELECT asset_id FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} FOR UPDATE SKIP LOCKED));

-- name: delete_unlocked(table, key, condition)
DELETE FROM {{table}}
WHERE ctid = ANY (ARRAY(SELECT ctid FROM {{table}} WHERE {{condition}} FOR UPDATE SKIP LOCKED));

-- name: begin_unless_blocked(name)
-- If a statement before `end_unless_blocked` meets a lock, they are all undone, and the routine goes on.
DECLARE
  usual_lock_timeout text := current_setting('lock_timeout');
BEGIN
  SET LOCAL lock_timeout = '20ms';

-- name: end_unless_blocked()
  PERFORM set_config('lock_timeout', usual_lock_timeout, TRUE);
EXCEPTION WHEN lock_not_available THEN
  NULL;
END;

-- name: lock_at_once(table, condition)
PERFORM FROM {{table}} WHERE {{condition}} FOR UPDATE NOWAIT;

-- name: lock_exceptions_at_once(rows)
-- A row that is not committed can be found only by waiting for it, and that wait is short.

-- name: allow_for_open_producers(closed_at, gaps)
-- Moves the time `closed_at` back, so that no open transaction can fill one of `gaps` that was watched until then.
-- Whoever writes an event holds this lock from before it takes an id. One whose start we may not see could be of any age.
SELECT LEAST({{closed_at}}, MIN(COALESCE(producer.xact_start, {{times.beginning_of_time()}})))
FROM pg_locks AS held
LEFT JOIN pg_stat_activity AS producer ON producer.pid = held.pid
WHERE held.relation = 'asset_event'::regclass AND held.mode = 'RowExclusiveLock'
  AND held.database = (SELECT oid FROM pg_database WHERE datname = current_database())
INTO {{closed_at}};

-- name: procedure(name, parameters, variables, body)
CREATE OR REPLACE PROCEDURE {{name}}(
  {{parameters}}
)
LANGUAGE plpgsql
-- A routine's own settings, which PostgreSQL undoes when it returns.
SET search_path FROM CURRENT
-- One plan of index probes serves every call. Statistics lag behind a burst of events, and a
-- plan made from them can read all of history, or compile for longer than it runs.
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_hashjoin = off
SET enable_mergejoin = off
SET enable_sort = off
SET enable_incremental_sort = off
SET jit = off
AS $$
#variable_conflict use_column
DECLARE
  {{variables}}
BEGIN
  {{body}}
END
$$;

-- name: refuse(if, code, message)
IF {{if}} THEN
  RAISE SQLSTATE 'AL{{code}}' USING MESSAGE = 'AL{{code}}: {{message}}';
END IF;

-- name: take_write_lock()

-- name: for_share()

-- name: name_limit(variable, value)

-- name: limit(variable, value)
{{value}}

-- name: stop_unless(condition)
