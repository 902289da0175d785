-- The model's outlook and fates, for the Dag :dag_id. Each column of an outlook becomes a :name for the queries that follow.

-- name: of_dag()
{{learned(dag_run_id="0", is_by_mark=":is_linked_by_us")}}

-- name: of_run()
-- For a preview of the default rule on the run :dag_run_id.
/* if by_unconsumed */ {{learned(dag_run_id=":dag_run_id", is_by_mark="TRUE")}} /* end by_unconsumed */

-- name: learned(dag_run_id, is_by_mark)
SELECT
  {{times.bindable(time="since")}} AS outlook_since,
  {{times.bindable(time="event_at")}} AS outlook_event_at,
  {{times.bindable(time="last_gain_at")}} AS outlook_last_gain_at,
  {{times.bindable(time="earliest_gain_at")}} AS outlook_earliest_gain_at,
  -- Airflow's ids are no higher, and a client's numbers may not be.
  CASE WHEN event_id < 2147483647 THEN event_id ELSE 2147483647 END AS outlook_event_id,
  alias_event_id AS outlook_alias_event_id,
  assets AS outlook_assets,
  alias_assets AS outlook_alias_assets,
  has_aliases AS outlook_has_aliases,
  has_mark AS outlook_has_mark,
  is_partitioned AS outlook_is_partitioned,
  has_catchup AS outlook_has_catchup,
  is_by_mark AS outlook_is_by_mark,
  is_by_queue AS outlook_is_by_queue,
  last_gain_at IS NOT NULL AS has_gained
FROM (
  {{model/outlook.of_dag(dag_id=":dag_id", dag_run_id, catchup="COALESCE(:catchup, FALSE)", is_by_mark, is_by_queue=":queue_names_events")}}
) AS outlook

-- name: fate()
-- Of the event `e`. The key log has no index on the event, so it is read only for an event with a key.
{{model/fates.of_event(
  dag_id=":dag_id", outlook=":outlook", is_allowed=is_allowed(), is_in_pending_partition=is_in_pending_partition(), is_in_key_log=is_in_key_log())}}

-- name: is_allowed()
{{inspect/inferred/causes.allowed(dag_id=":dag_id", event_id="e.id")}}

-- name: is_in_pending_partition()
/* if outlook_is_partitioned */ {{scans.is_in(value="e.id", set=model/partition.pending_event_ids(dag_id=":dag_id"))}}
/* else outlook_is_partitioned */ FALSE /* end outlook_is_partitioned */

-- name: is_in_key_log()
/* if outlook_is_partitioned */
CASE WHEN {{model/releases.of_event(column="partition_key")}} IS NULL THEN FALSE
ELSE {{scans.is_in(value="e.id", set="SELECT asset_event_id FROM partitioned_asset_key_log WHERE target_dag_id = :dag_id")}} END
/* else outlook_is_partitioned */ FALSE /* end outlook_is_partitioned */

-- name: queued(most_events)
-- More arms for a list of ids: what waits in the tables that only some releases have.
/* if queue_names_events */
UNION ALL
SELECT asset_event_id FROM (SELECT asset_event_id {{scans.queue_in_order(dag_id=":dag_id", condition="TRUE")}} LIMIT {{most_events}}) AS queued
/* end queue_names_events */
/* if outlook_is_partitioned */
UNION ALL
SELECT id FROM ({{model/partition.pending_event_ids(dag_id=":dag_id")}}) AS pending
/* end outlook_is_partitioned */

-- name: all_assets()
-- Those that the Dag's events are on.
SELECT id AS asset_id FROM ({{spelling.numbers(array=":outlook_assets")}}) AS own
UNION
SELECT id FROM ({{spelling.numbers(array=":outlook_alias_assets")}}) AS resolved

-- name: catchups_backlog(most_events)
-- One more arm. On 3.4 catchup takes whatever no run has, however old, so only the history shows that.
/* if queue_names_events */ /* if outlook_has_catchup */
UNION ALL
SELECT id FROM ({{model/queue.backlog(dag_id=":dag_id", catchup="TRUE", last_queued_id=spelling.highest_id())}} LIMIT {{most_events}}) AS backlog
/* end outlook_has_catchup */ /* end queue_names_events */
