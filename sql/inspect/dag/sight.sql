-- What `explain --dag` can see beyond the tables that it needs. What it cannot see, it calls possible.

-- name: engine()
SELECT :dialect = 'mysql' AS is_mysql, :dialect = 'postgres' AS is_postgres

-- name: tables()
SELECT
  {{may_read(table="job")}} AS may_read_jobs,
  {{may_read(table="task_instance")}} AS may_read_tasks,
  {{may_read(table="job")}} AND {{may_read(table="trigger")}} AS may_read_triggers,
  -- The first replaced the second in 3.2.
  {{may_read(table="asset_watcher")}} AS has_named_watchers,
  {{may_read(table="asset_watcher")}} OR {{may_read(table="asset_trigger")}} AS may_read_watchers
FROM (
  {{catalog.columns(tables="'asset_trigger', 'asset_watcher', 'job', 'task_instance', 'trigger'")}}
) AS described

-- name: by_index()
-- Until the transaction ends. Where statistics are missing or stale, the planner would read a history that it takes to be short.
/* if is_postgres */
SELECT set_config(name, 'off', TRUE)
FROM unnest(ARRAY['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'enable_incremental_sort']) AS name
/* end is_postgres */

-- name: may_read(table)
COUNT(CASE WHEN table_name = '{{table}}' AND readable THEN 1 END) > 0

-- name: is_alive(seconds)
-- Of a row of `job`.
job.state = 'running' AND job.latest_heartbeat > {{times.seconds_before(time="CURRENT_TIMESTAMP", seconds)}}

-- name: longest_silence()
-- Seconds without a heartbeat after which a job is surely gone: ten times what Airflow allows by default.
300
