-- How Airflow's releases differ. The provider reads the sections that end in _since from here too.

-- name: known()
-- Each revision that a release ends on, with the column by which that release's tables are told from earlier ones.
SELECT '3.0' AS release_name, '29ce7909c52b' AS revision, 'dag_run' AS its_table, 'run_after' AS its_column
UNION ALL SELECT '3.0', 'fe199e1abd77', 'dag_run', 'run_after'
UNION ALL SELECT '3.1', 'cc92b33c6709', 'dag_run', 'triggering_user_name'
UNION ALL SELECT '3.1', '509b94a1042d', 'dag_run', 'triggering_user_name'
UNION ALL SELECT '3.2', '1d6611b6ab7c', 'asset_partition_dag_run', 'id'
UNION ALL SELECT '3.3', 'd2f4e1b3c5a7', 'asset_partition_dag_run', 'partition_date'
UNION ALL SELECT '3.4', 'b4f1a7d2c903', 'asset_dag_run_queue', 'asset_event_id'

-- name: alias_events_are_linked_since()
'3.1.0'

-- name: partitions_since()
'3.2.0'

-- name: callbacks_share_a_table_since()
-- From then on, Airflow also leaves out of a task's callback whatever events it has not loaded.
'3.2.0'

-- name: teams_since()
'3.3.0'

-- name: first_run_has_a_floor_since()
-- Without catchup, a first run then takes only the events since the Dag subscribed.
'3.3.1'

-- name: alias_history_stays_unloaded_since()
'3.3.1'

-- name: each_event_is_queued_since()
'3.4.0'

-- name: has(since, release_name)
-- Whether the latest patch of a minor release has what came with the release `since`.
({{release_name}} >= SUBSTR({{since}}, 1, 3))

-- name: require_queue_of_assets(rule)
-- Every column that these rules read is still there in 3.4, so only this stops them giving a wrong answer.
{{guards.require_schema(table="asset_dag_run_queue", column="asset_id", present="TRUE",
  message="the {{rule}} rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule")}}
{{guards.require_schema(table="asset_dag_run_queue", column="asset_event_id", present="FALSE",
  message="the {{rule}} rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule")}}

-- name: require_queue_of_events()
{{guards.require_schema(table="asset_dag_run_queue", column="asset_event_id", present="TRUE",
  message="the queue rule needs Airflow 3.4 or later; before it use the window rule")}}

-- name: find_queue_of_events(into)
-- Sets the variable `into` to whether a queue row names its event.
{{guards.find_column(table="asset_dag_run_queue", column="asset_event_id", into)}}

-- name: find_teams(into)
{{guards.find_column(table="dag_schedule_asset_reference", column="allow_producer_teams", into)}}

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

-- name: text_of_event(column)
-- The same, where the NULL that stands in must be of type text.
{{later_column(table="asset_event", column, key="id", value="e.id", otherwise="NULLIF('', '')")}}

-- name: is_from_before_3_4()
-- Of the event `e`. 3.4 records which try of a task emitted it, and earlier releases did not.
({{of_event(column="source_task_instance_id")}} IS NULL AND (SELECT source_task_id FROM asset_event WHERE id = e.id) IS NOT NULL)
