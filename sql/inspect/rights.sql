-- What an account must be granted in order to call the routines.

-- name: all()
-- Of every rule that fits this release.
{{events_json()}}
UNION {{record()}}
/* if has_all_our_tables */
UNION {{our_tables()}}
/* end has_all_our_tables */
/* if queue_names_events */
UNION SELECT * FROM ({{queue()}}) AS for_queue
  WHERE :has_all_our_tables OR SUBSTR(table_name, 1, 11) <> 'asset_link_'
/* else queue_names_events */
UNION {{window()}}
UNION {{unconsumed()}}
/* end queue_names_events */
UNION SELECT * FROM ({{teams()}}) AS for_teams WHERE {{model/releases.has(since=model/releases.teams_since(), release_name=":airflow_release")}}
/* if has_partitions */
UNION {{partition()}}
/* end has_partitions */

-- name: of_any_rule()
-- What a caller of any rule must be granted. UPDATE is only for row locks.
SELECT 'SELECT' AS privilege, 'dag_run' AS table_name
UNION SELECT 'UPDATE', 'dag_run'
UNION SELECT 'SELECT', 'asset_event'
UNION SELECT 'SELECT', 'dagrun_asset_event'
UNION SELECT 'INSERT', 'dagrun_asset_event'

-- name: of_schedule()
-- What a rule that follows the Dag's schedule needs. The queue's columns say which release this is.
{{of_any_rule()}}
UNION SELECT 'SELECT', 'asset_dag_run_queue'
UNION SELECT 'SELECT', 'dag_schedule_asset_reference'
UNION SELECT 'SELECT', 'dag_schedule_asset_alias_reference'
UNION SELECT 'SELECT', 'asset_alias_asset_event'

-- name: window()
{{of_schedule()}}

-- name: unconsumed()
{{of_schedule()}}
UNION SELECT 'DELETE', 'dagrun_asset_event'
UNION SELECT 'INSERT', 'asset_dag_run_queue'
UNION SELECT 'UPDATE', 'asset_dag_run_queue'
UNION SELECT 'DELETE', 'asset_dag_run_queue'

-- name: queue()
{{of_schedule()}}
UNION SELECT 'SELECT', 'dag'
UNION SELECT 'UPDATE', 'dag'
UNION SELECT 'UPDATE', 'asset_dag_run_queue'
UNION SELECT 'DELETE', 'asset_dag_run_queue'
UNION SELECT 'SELECT', 'asset_link_dismissal'
UNION SELECT 'SELECT', 'asset_link_exception'
UNION SELECT 'UPDATE', 'asset_link_exception'

-- name: partition()
{{of_any_rule()}}
UNION SELECT 'SELECT', 'asset_partition_dag_run'
UNION SELECT 'UPDATE', 'asset_partition_dag_run'
UNION SELECT 'SELECT', 'partitioned_asset_key_log'

-- name: record()
-- What every routine that moves or reads a mark needs of Airflow's tables.
SELECT 'SELECT' AS privilege, 'dag' AS table_name
UNION SELECT 'UPDATE', 'dag'
UNION SELECT 'SELECT', 'dag_version'
UNION SELECT 'SELECT', 'serialized_dag'
UNION SELECT 'SELECT', 'asset'
UNION SELECT 'SELECT', 'asset_alias'
UNION SELECT 'SELECT', 'asset_alias_asset'
UNION SELECT 'SELECT', 'dag_schedule_asset_name_reference'
UNION SELECT 'SELECT', 'dag_schedule_asset_uri_reference'

-- name: teams()
SELECT 'SELECT' AS privilege, 'dag_bundle_team' AS table_name
UNION SELECT 'SELECT', 'task_outlet_asset_reference'

-- name: events_json()
-- Beyond what every rule reads.
SELECT 'SELECT' AS privilege, 'asset' AS table_name
UNION SELECT 'SELECT', 'asset_alias'
UNION SELECT 'SELECT', 'asset_alias_asset_event'

-- name: our_tables()
-- What a caller of any routine that keeps them must be granted.
SELECT privilege, table_name
FROM (SELECT 'SELECT' AS privilege UNION SELECT 'INSERT' UNION SELECT 'UPDATE' UNION SELECT 'DELETE') AS privileges
CROSS JOIN (
  SELECT 'asset_link_exception' AS table_name UNION SELECT 'asset_link_failed_run' UNION SELECT 'asset_link_gap'
  UNION SELECT 'asset_link_mark' UNION SELECT 'asset_link_progress' UNION SELECT 'asset_link_scheduler'
  UNION SELECT 'asset_link_pause' UNION SELECT 'asset_link_seen_pause' UNION SELECT 'asset_link_unqueued'
) AS ours
UNION SELECT 'SELECT', 'asset_link_dismissal'
UNION SELECT 'UPDATE', 'asset_link_dismissal'
UNION SELECT 'DELETE', 'asset_link_dismissal'
