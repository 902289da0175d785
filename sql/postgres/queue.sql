-- How PostgreSQL locks and clears the queue of Airflow 3.4.

-- name: lock_last_queued(dag_id, into)
-- As Airflow does, take queued events up to the highest row that nobody else holds.
SELECT asset_event_id INTO {{into}}
FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id}}
ORDER BY asset_event_id DESC
LIMIT 1
FOR UPDATE SKIP LOCKED;
{{into}} := COALESCE({{into}}, 0);

-- name: try_last_queued(dag_id, into)
-- Only trying to lock a row shows that another holds it. Leaving the block by an error gives the lock back.
BEGIN
  {{lock_last_queued(dag_id, into)}}
  RAISE raise_exception;
EXCEPTION
  WHEN raise_exception THEN NULL;
  WHEN read_only_sql_transaction OR insufficient_privilege THEN
    {{into}} := {{spelling.highest_id()}};
END;

-- name: last_queued(variable)
{{variable}}

-- name: by_catchup(catchup, in_any_case, without_catchup)
{{in_any_case}}

-- name: return_either_sample(if, of_long_queue, of_short_queue)
IF {{if}} THEN
  RETURN {{of_long_queue}};
END IF;
RETURN {{of_short_queue}};

-- name: delete_spent_rows(dag_id, dag_run_id, links_from_queue, is_spent)
DELETE FROM asset_dag_run_queue
WHERE ctid = ANY (ARRAY(
  SELECT ctid
  FROM asset_dag_run_queue
  WHERE target_dag_id = {{dag_id}} AND {{is_spent}}
  FOR UPDATE SKIP LOCKED
));

-- name: delete_rows_before(dag_id, event_id, is_waiting)
DELETE FROM asset_dag_run_queue
WHERE ctid = ANY (ARRAY(
  SELECT ctid
  FROM asset_dag_run_queue
  -- Backwards, since a row's comparison starts a scan of the primary key but does not end one.
  WHERE target_dag_id >= {{dag_id}} AND (target_dag_id, asset_event_id) < ({{dag_id}}, {{event_id}})
    -- Each row is asked, since one with a lower id may have committed meanwhile.
    AND NOT {{is_waiting}}
  ORDER BY target_dag_id DESC, asset_event_id DESC
  FOR UPDATE SKIP LOCKED
));
