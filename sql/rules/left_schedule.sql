-- Events that were owed when their asset left the Dag's schedule. Airflow leaves that asset's queue row until the next run.

-- name: events(which_dags, since, linked_at)
-- (dag_id, id, timestamp) of those assets' events, up to the version of the Dag that dropped them.
-- `since` and `linked_at` are those of the mark of `queued.dag_id`, or NULL.
SELECT e.dag_id, e.id, e.timestamp
FROM (
  {{scans.events_in(ranges=ranges(which_dags, since, linked_at))}}
) AS e
WHERE NOT {{rules/routes.came_by_alias(dag_id="e.dag_id", event_id="e.id")}}

-- name: ranges(which_dags, since, linked_at)
-- Airflow rewrites a version in place until a run has used it. Then only the queue row's own time is sure.
SELECT dag_id, asset_id,
  COALESCE({{since}}, {{rules/common.event_that_queued(queue_row="queued")}}) AS since,
  COALESCE(
    (SELECT MIN(created_at) FROM dag_version WHERE dag_id = queued.dag_id AND created_at > COALESCE({{linked_at}}, queued.created_at)),
    CASE WHEN {{linked_at}} IS NULL THEN queued.created_at END
  ) AS until
FROM (
  SELECT dag_id, asset_id, MIN(created_at) AS created_at
  FROM (SELECT target_dag_id AS dag_id, asset_id, created_at FROM asset_dag_run_queue) AS queue_row
  WHERE {{which_dags}}
  GROUP BY dag_id, asset_id
) AS queued
WHERE {{rules/resume.schedule_made(dag_id="queued.dag_id")}} IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM ({{rules/common.assets(dag_id="queued.dag_id")}}) AS own WHERE own.asset_id = queued.asset_id)
  AND NOT EXISTS (
    SELECT 1
    FROM dag_schedule_asset_alias_reference AS by_alias
    JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
    WHERE by_alias.dag_id = queued.dag_id AND resolved.asset_id = queued.asset_id
  )

-- name: still_waiting(dag_id)
-- Of a Dag that has a mark.
{{events(
  which_dags="dag_id = {{dag_id}}", since=rules/marks.of_dag(dag_id, column="event_at"), linked_at=rules/marks.last_linked_at(dag_id))}}
  AND {{rules/marks.state(dag_id, event_id="e.id", event_at="e.timestamp")}} = 'waiting' AND NOT {{rules/owed.is_consumed(dag_id)}}
