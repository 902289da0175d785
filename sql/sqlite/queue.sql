-- How SQLite clears the queue of Airflow 3.4. No other transaction can hold a row of it.

-- name: lock_last_queued(dag_id, into)

-- name: try_last_queued(dag_id, into)

-- name: last_queued(variable)
{{spelling.highest_id()}}

-- name: by_catchup(catchup, in_any_case, without_catchup)
{{in_any_case}}

-- name: return_either_sample(if, of_long_queue, of_short_queue)
RETURN SELECT CASE WHEN {{if}} THEN ({{of_long_queue}}) ELSE ({{of_short_queue}}) END AS sample;

-- name: delete_spent_rows(dag_id, dag_run_id, links_from_queue, is_spent)
DELETE FROM asset_dag_run_queue
WHERE target_dag_id = {{dag_id}}
  AND (
    -- Without catchup every link came from the queue. So if the counts agree the whole queue is spent, and no row need be asked.
    (SELECT COUNT(*) = {{links_from_queue}} FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}})
    OR {{is_spent}}
  );

-- name: delete_rows_before(dag_id, event_id, is_waiting)
DELETE FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} AND asset_event_id < {{event_id}};
