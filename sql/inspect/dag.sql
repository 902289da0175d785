-- Why the Dag :dag_id is not running. A column of `switches` or `assets` that is named for one of the
-- catalogue's blocks says whether that one holds.

-- name: switches()
-- What the scheduler asks of a Dag before it makes a run.
WITH RECURSIVE assets AS (
  {{scheduled()}}
),
{{inspect/condition.circuit(queued="SELECT route, via, name, uri FROM assets WHERE queued")}}
SELECT
  is_paused AS paused,
  {{rules/releases.dag_flag(dag_id="dag.dag_id", column="is_draining")}} AS draining,
  is_stale AS stale,
  has_import_errors AS import_errors,
  NOT EXISTS (SELECT 1 FROM serialized_dag WHERE dag_id = :dag_id) AS not_serialized,
  active_runs >= max_active_runs AS max_active_runs,
  active_runs < max_active_runs
    AND {{rules/releases.dag_flag(dag_id="dag.dag_id", column="exceeds_max_non_backfill")}} AS marked_as_full,
  {{rules/releases.dag_flag(dag_id="dag.dag_id", column="timetable_asset_gated")}}
    AND (next_dagrun_create_after <= CURRENT_TIMESTAMP) IS NOT TRUE AS time_schedule,
  NOT EXISTS (SELECT 1 FROM assets) AS no_asset_schedule,
  EXISTS (SELECT 1 FROM assets WHERE twin_id IS NOT NULL) AS inactive_asset,
  EXISTS (SELECT 1 FROM assets WHERE route = 'reference' AND asset_id IS NULL) AS unresolved_reference,
  EXISTS (SELECT 1 FROM assets WHERE queued) AND {{inspect/condition.is_unmet()}} AS waiting_for_assets,
  {{rules/releases.is_partitioned(dag_id="dag.dag_id")}} AS is_partitioned
FROM dag
CROSS JOIN (
  SELECT COUNT(*) AS active_runs FROM dag_run WHERE dag_id = :dag_id AND state IN ('queued', 'running')
) AS active
WHERE dag_id = :dag_id

-- name: assets()
-- What waits on each: the events that are queued, in a pending partition, or later than the last run.
WITH {{inspect/unlinked.since_asked()}},
waiting AS (
  SELECT asset_id, held_by, COUNT(*) AS events, MIN(timestamp) AS since
  FROM (
    SELECT
      asset_id,
      timestamp,
      CASE
        WHEN waits THEN NULL
        WHEN cause IN ('team', 'partition_key', 'no_partition_key', 'unmapped_key') THEN cause
        ELSE 'not_queued'
      END AS held_by
    FROM judged
    WHERE waits OR NOT is_passed
  ) AS recent
  GROUP BY asset_id, held_by
  /* if is_partitioned */
  UNION ALL
  SELECT e.asset_id, 'incomplete_partition', COUNT(DISTINCT e.id), MIN(e.timestamp)
  FROM asset_partition_dag_run AS pending
  JOIN partitioned_asset_key_log AS logged ON logged.asset_partition_dag_run_id = pending.id
  JOIN asset_event AS e ON e.id = logged.asset_event_id
  WHERE pending.target_dag_id = :dag_id AND pending.created_dag_run_id IS NULL
  GROUP BY e.asset_id
  /* end is_partitioned */
)
SELECT
  assets.*,
  COALESCE(own.events, 0) AS waiting,
  {{scans.iso_text(time="own.since")}} AS waiting_since,
  holds.*
FROM (
  {{scheduled()}}
) AS assets
LEFT JOIN (
  SELECT asset_id, SUM(events) AS events, MIN(since) AS since FROM waiting GROUP BY asset_id
) AS own ON own.asset_id = assets.asset_id
CROSS JOIN (
  SELECT
    {{holds(block="incomplete_partition")}},
    {{holds(block="not_queued")}},
    {{holds(block="partition_key")}},
    {{holds(block="no_partition_key")}},
    {{holds(block="unmapped_key")}},
    {{holds(block="team")}}
  FROM waiting
) AS holds
ORDER BY COALESCE(assets.name, via), route, via, assets.asset_id

-- name: holds(block)
COUNT(CASE WHEN held_by = '{{block}}' THEN 1 END) > 0 AS {{block}}

-- name: cap()
-- No row unless the plugin's option or a tag asks for a cap.
SELECT max_events, exemption, wrong_tag, COALESCE(exemption, CASE WHEN max_events > 0 THEN 'capped' ELSE 'uncapped' END) AS verdict
FROM (
  {{rules/cap.of_dag(dag_id=":dag_id", max_events="COALESCE(:plugin_max_events, 0)", tags=readable_tags())}}
) AS cap
WHERE max_events > 0 OR exemption IS NOT NULL OR wrong_tag IS NOT NULL

-- name: readable_tags()
/* if may_read_tags */ {{rules/cap.tags(dag_id=":dag_id")}} /* else may_read_tags */ SELECT '' AS name /* end may_read_tags */

-- name: pending_partitions()
/* if is_partitioned */
SELECT partition_key, {{scans.iso_text(time="created_at")}} AS since
FROM asset_partition_dag_run
WHERE target_dag_id = :dag_id AND created_dag_run_id IS NULL
ORDER BY created_at, id
/* end is_partitioned */

-- name: scheduled()
-- A row for each asset that the schedule comes to, and one for an alias or reference that comes to none.
SELECT
  route,
  via,
  asset.id AS asset_id,
  asset.name,
  asset.uri,
  EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_id = asset.id) AS queued,
  {{scans.iso_text(time="(SELECT MAX(timestamp) FROM asset_event WHERE asset_id = asset.id)")}} AS last_event_at,
  -- Of the assets that share a name or a URI, Airflow activates one. Events go to the producer's.
  (
    SELECT MIN(twin.id)
    FROM asset AS twin
    WHERE route = 'direct' AND twin.id <> asset.id AND (twin.name = asset.name OR twin.uri = asset.uri)
      AND ({{is_active(asset="twin")}} OR ({{has_producer(asset="twin")}} AND NOT {{has_producer(asset="asset")}}))
  ) AS twin_id
FROM (
  SELECT 'direct' AS route, NULL AS via, asset_id FROM dag_schedule_asset_reference WHERE dag_id = :dag_id
  UNION ALL
  SELECT 'alias', asset_alias.name, resolved.asset_id
  FROM dag_schedule_asset_alias_reference AS by_alias
  JOIN asset_alias ON asset_alias.id = by_alias.alias_id
  LEFT JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
  WHERE dag_id = :dag_id
  UNION ALL
  SELECT 'reference', by_name.name, asset.id
  FROM dag_schedule_asset_name_reference AS by_name
  LEFT JOIN asset ON asset.name = by_name.name AND {{is_active(asset="asset")}}
  WHERE dag_id = :dag_id
  UNION ALL
  SELECT 'reference', by_uri.uri, asset.id
  FROM dag_schedule_asset_uri_reference AS by_uri
  LEFT JOIN asset ON asset.uri = by_uri.uri AND {{is_active(asset="asset")}}
  WHERE dag_id = :dag_id
) AS scheduled
LEFT JOIN asset ON asset.id = scheduled.asset_id

-- name: is_active(asset)
EXISTS (SELECT 1 FROM asset_active WHERE name = {{asset}}.name AND uri = {{asset}}.uri)

-- name: has_producer(asset)
EXISTS (SELECT 1 FROM task_outlet_asset_reference WHERE asset_id = {{asset}}.id)
