-- The partition rule, Airflow 3.2 on: a run takes the events that the key log lists for its partition.

-- name: asset_link_partition()
-- Links a run to the events logged for one asset_partition_dag_run. Airflow 3.2 on.
-- The caller marks the partition as fired.
PROCEDURE (dag_run_id id, partition_run_id id) RETURNS (linked integer, consumed integer)
DECLARE
  {{guards.variables()}}
  v_links integer;
BEGIN
  {{require_schema()}}
  {{guards.require_any_transaction()}}
  -- The partition before the run, as the scheduler does. A second caller waits, then finds it fired.
  {{guards.require_row(table="asset_partition_dag_run", id="p_partition_run_id", what="partition", locking="FOR {{guards.exclusive_lock()}}")}}
  {{rules/checks.unlinked_run(misfit=misfit(partition_run_id="p_partition_run_id"), more="")}}

  {{scans.insert_links(events=events(partition_run_id="p_partition_run_id"))}}
  RETURN SELECT v_links AS linked, v_links AS consumed;
END

-- name: bounds()
-- A partition has no bounds in time.
SELECT
  {{times.beginning_of_time()}} AS lower_bound,
  {{times.end_of_time()}} AS upper_bound

-- name: events(partition_run_id)
-- The log repeats rows and has no foreign key, so its ids are looked up rather than copied.
SELECT e.id, e.timestamp
FROM {{scans.events_of(ids=logged_ids(partition_run_id))}}

-- name: logged_ids(partition_run_id)
SELECT DISTINCT asset_event_id AS id
FROM partitioned_asset_key_log
WHERE asset_partition_dag_run_id = {{partition_run_id}}

-- name: misfit(partition_run_id)
-- Why the dag_run row `run` cannot take this rule, or NULL.
(
  SELECT CASE
    WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
    WHEN target_dag_id <> run.dag_id THEN 'the partition belongs to another Dag'
    WHEN created_dag_run_id <> run.id THEN 'the partition has fired for another run'
  END
  FROM asset_partition_dag_run
  WHERE id = {{partition_run_id}}
)

-- name: require_schema()
{{guards.require_schema(table="asset_partition_dag_run", column="id", present="TRUE",
  message="the partition rule needs Airflow 3.2 or later")}}

-- name: rights()
{{rules/common.rights()}}
UNION SELECT 'SELECT', 'asset_partition_dag_run'
UNION SELECT 'UPDATE', 'asset_partition_dag_run'
UNION SELECT 'SELECT', 'partitioned_asset_key_log'
