-- The assets that the Dag :dag_id is scheduled on.

-- name: assets()
-- A row for each asset that the schedule comes to, and one for an alias or reference that comes to none.
SELECT
  route,
  via,
  asset.id AS asset_id,
  asset.name,
  asset.uri,
  -- For EXISTS, PostgreSQL would hash the Dag's whole queue.
  (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_id = asset.id LIMIT 1) IS NOT NULL AS queued,
  {{times.iso_text(time=of_last_event(column="timestamp", asset_id="asset.id"))}} AS last_event_at,
  -- Of the assets that share a name or a URI, Airflow activates one. Events go to the producer's.
  (
    SELECT MIN(twin.id)
    FROM asset AS twin
    WHERE route = 'direct' AND twin.id <> asset.id AND (twin.name = asset.name OR twin.uri = asset.uri)
      AND ({{is_active(asset="twin")}} OR ({{has_producer(asset="twin")}} AND NOT {{has_producer(asset="asset")}}))
  ) AS twin_id
FROM (
  SELECT 'direct' AS route, NULL AS via, asset_id FROM dag_schedule_asset_reference WHERE dag_id = :dag_id AND {{model/subscriptions.condition_has(dag_id=":dag_id", kind="asset")}}
  UNION ALL
  SELECT 'alias', asset_alias.name, resolved.asset_id
  FROM dag_schedule_asset_alias_reference AS by_alias
  JOIN asset_alias ON asset_alias.id = by_alias.alias_id
  LEFT JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
  WHERE dag_id = :dag_id AND {{model/subscriptions.condition_has(dag_id=":dag_id", kind="alias")}}
  UNION ALL
  SELECT 'reference', by_name.name, asset.id
  FROM dag_schedule_asset_name_reference AS by_name
  LEFT JOIN asset ON asset.name = by_name.name AND {{is_active(asset="asset")}}
  WHERE dag_id = :dag_id AND {{model/subscriptions.condition_has(dag_id=":dag_id", kind="asset_ref.name")}}
  UNION ALL
  SELECT 'reference', by_uri.uri, asset.id
  FROM dag_schedule_asset_uri_reference AS by_uri
  LEFT JOIN asset ON asset.uri = by_uri.uri AND {{is_active(asset="asset")}}
  WHERE dag_id = :dag_id AND {{model/subscriptions.condition_has(dag_id=":dag_id", kind="asset_ref.uri")}}
) AS scheduled
LEFT JOIN asset ON asset.id = scheduled.asset_id

-- name: of_last_event(column, asset_id)
{{of_nth_last_event(column, asset_id, offset="0")}}

-- name: of_nth_last_event(column, asset_id, offset)
-- For MAX, MySQL would read all the asset's events.
(
  SELECT {{column}}
  FROM asset_event /* if is_mysql */ FORCE INDEX (idx_asset_id_timestamp) /* end is_mysql */
  WHERE asset_id = {{asset_id}}
  ORDER BY asset_id DESC, timestamp DESC
  LIMIT 1 OFFSET {{offset}}
)

-- name: counts_as_queued()
-- Whether the scheduler counts the row of `assets` towards the condition. 3.4 leaves out a queued event that a run has.
/* if queue_names_events */
((
  SELECT 1
  FROM asset_dag_run_queue AS entry
  WHERE entry.target_dag_id = :dag_id AND entry.asset_id = assets.asset_id
    AND NOT {{model/queue.is_spent(dag_id=":dag_id", event_id="entry.asset_event_id")}}
  LIMIT 1
) IS NOT NULL)
/* else queue_names_events */ assets.queued /* end queue_names_events */

-- name: is_active(asset)
EXISTS (SELECT 1 FROM asset_active WHERE name = {{asset}}.name AND uri = {{asset}}.uri)

-- name: has_producer(asset)
EXISTS (SELECT 1 FROM task_outlet_asset_reference WHERE asset_id = {{asset}}.id)
