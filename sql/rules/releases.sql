-- Columns that only later releases have, read by SQL that prepares on every release.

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

-- name: dag_flag(dag_id, column)
-- A flag that only later releases have.
({{later_column(table="dag", column, key="dag_id", value=dag_id, otherwise="FALSE")}} IS TRUE)

-- name: is_partitioned(dag_id)
{{dag_flag(dag_id, column="timetable_partitioned")}}

-- name: of_event(column)
-- Of the event `e`.
{{later_column(table="asset_event", column, key="id", value="e.id", otherwise="NULL")}}
