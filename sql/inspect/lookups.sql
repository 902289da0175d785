-- Small questions that the wrapper asks, and pieces that the inspecting queries share.

-- name: dag()
SELECT dag_id FROM dag WHERE dag_id = :dag_id

-- name: run()
SELECT
  run.dag_id,
  run.run_id,
  {{later_column(table="dag_run", column="partition_key", key="id", value=":dag_run_id", otherwise="NULL")}} AS partition_key
FROM dag_run AS run
WHERE run.id = :dag_run_id

-- name: run_by_name()
SELECT id FROM dag_run WHERE dag_id = :dag_id AND run_id = :run_id

-- name: partition()
SELECT id FROM asset_partition_dag_run WHERE id = :partition_run_id

-- name: partitions_of_run()
-- The partition that fired for the run, or else the pending ones with its key.
SELECT candidate.id
FROM dag_run AS run
JOIN asset_partition_dag_run AS candidate ON candidate.target_dag_id = run.dag_id
WHERE run.id = :dag_run_id
  AND (
    candidate.created_dag_run_id = run.id
    OR (
      candidate.created_dag_run_id IS NULL
      AND candidate.partition_key = run.partition_key
      AND NOT EXISTS (SELECT 1 FROM asset_partition_dag_run WHERE created_dag_run_id = :dag_run_id)
    )
  )
ORDER BY candidate.id

-- name: ledger()
SELECT name FROM asset_link_migration ORDER BY name

-- name: revision()
SELECT version_num FROM alembic_version

-- name: telling_tables()
-- The tables whose columns tell releases apart, and our own.
'alembic_version', 'asset_dag_run_queue', 'asset_link_migration', 'asset_link_statement',
'asset_partition_dag_run', 'dag_bundle_team', 'dag_run', 'dagrun_asset_event', 'dataset_event', 'serialized_dag'

-- name: later_column(table, column, key, value, otherwise)
-- A column that only later releases have. Where it is missing, its name resolves to the outer `otherwise`.
(
  SELECT (SELECT {{column}} FROM {{table}} AS later WHERE later.{{key}} = {{value}})
  FROM (SELECT {{otherwise}} AS {{column}}) AS earlier_release
)

-- name: queued(dag_id, event_id)
-- Whether the Dag's queue names the event. Before 3.4 it names none, and the outer 0 stands in.
(
  SELECT EXISTS (
    SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} AND asset_event_id = {{event_id}}
  )
  FROM (SELECT 0 AS asset_event_id) AS before_3_4
)

-- name: subscribed_events(which_dags, which_events)
-- A row for each route by which an event reaches a Dag. `which_dags` is a condition on dag_id, and
-- `which_events` one on the event `e`.
SELECT subscription.dag_id, e.id AS event_id, e.timestamp, subscription.route, subscription.created_at
FROM (
  {{rules/common.asset_subscriptions(which_dags)}}
) AS subscription
JOIN asset_event AS e ON e.asset_id = subscription.asset_id
WHERE {{which_events}}
UNION ALL
SELECT dag_id, e.id, e.timestamp, 'alias', reference.created_at
FROM dag_schedule_asset_alias_reference AS reference
JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
JOIN asset_event AS e ON e.id = emitted.event_id
WHERE {{which_dags}} AND {{which_events}}

-- name: rank_of_route()
-- Of an event's routes, the one that counts has the least rank.
CASE route WHEN 'direct' THEN 1 WHEN 'alias' THEN 2 ELSE 3 END

-- name: route_of_rank(rank)
CASE {{rank}} WHEN 1 THEN 'direct' WHEN 2 THEN 'alias' WHEN 3 THEN 'reference' END

-- name: dag_flag(dag_id, column)
-- A flag that only later releases have.
({{later_column(table="dag", column, key="dag_id", value=dag_id, otherwise="FALSE")}} IS TRUE)

-- name: is_partitioned(dag_id)
{{dag_flag(dag_id, column="timetable_partitioned")}}
