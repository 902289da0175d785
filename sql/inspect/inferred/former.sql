-- Infers past subscriptions from old links and queue rows. Airflow deletes the schedule rows while a Dag's
-- file is broken or missing, and makes them anew.

-- name: events(which_dags, which_events, more_signs)
-- Common table expressions that end in `former`: the events of those subscriptions. `which_events` is a condition
-- on `reached`. Each is named as seldom as can be, since SQLite and MySQL parse it anew every time.
schedules AS (
  SELECT dag_id, MAX(created_at) AS remade_at
  FROM (
    {{model/subscriptions.schedule_rows(which_dags)}}
  ) AS schedule_row
  GROUP BY dag_id
),
signs AS (
  SELECT dags.dag_id, e.asset_id, e.timestamp AS since, e.id AS event_id, run_after, COALESCE(queued_at, run_after) AS run_made
  FROM (
    SELECT dag_id, remade_at FROM schedules
    UNION ALL
    SELECT dag_id, NULL FROM dag WHERE is_stale AND {{which_dags}}
  ) AS dags
  {{scans.join_in_this_order()}} dag_run AS run ON run.dag_id = dags.dag_id AND (run.run_after < remade_at OR remade_at IS NULL)
  {{scans.join_in_this_order()}} dagrun_asset_event AS link ON link.dag_run_id = run.id
  {{scans.join_event(event_id="link.event_id")}}
  WHERE {{times.before_deadline(column="e.id")}}
  UNION ALL
  SELECT dag_id, asset_id, COALESCE({{model/subscriptions.event_that_queued(queue_row="oldest_row")}}, created_at), NULL, NULL, NULL
  FROM (
    SELECT dag_id, asset_id, MIN(created_at) AS created_at
    FROM (SELECT target_dag_id AS dag_id, asset_id, created_at FROM asset_dag_run_queue) AS queue_row
    WHERE {{which_dags}}
    GROUP BY dag_id, asset_id
  ) AS oldest_row
  /* if has_record */
  UNION ALL
  SELECT dags.dag_id, e.asset_id, e.timestamp, e.id, NULL, NULL
  FROM (SELECT dag_id FROM dag WHERE {{which_dags}}) AS dags
  {{scans.join_in_this_order()}} asset_link_exception AS noted ON noted.dag_id = dags.dag_id AND noted.state IN ('owed', 'lost')
  {{scans.join_event(event_id="noted.event_id")}}
  WHERE e.timestamp = noted.event_at
  UNION ALL
  -- The newest event that the Dag has had.
  SELECT dags.dag_id, e.asset_id, e.timestamp, e.id, NULL, NULL
  FROM (SELECT dag_id FROM dag WHERE {{which_dags}}) AS dags
  {{scans.join_in_this_order()}} asset_link_mark AS mark ON mark.dag_id = dags.dag_id
  {{scans.join_event(event_id="mark.alias_event_id")}}
  WHERE e.timestamp = mark.event_at
  /* end has_record */
  {{more_signs}}
),
earlier AS (
  SELECT
    signs.dag_id, asset_id, remade_at, is_stale, MIN(event_id) AS first_id, MAX(run_after) AS last_run, MAX(run_made) AS seen_until,
    COUNT(*) OVER (PARTITION BY signs.dag_id) = 1 AS is_only_asset,
    MIN(since) AS since,
    COALESCE(
      (SELECT created_at FROM dag_schedule_asset_reference AS direct WHERE direct.dag_id = signs.dag_id AND direct.asset_id = signs.asset_id),
      remade_at, {{times.end_of_time()}}
    ) AS until
  FROM signs
  JOIN dag ON dag.dag_id = signs.dag_id
  LEFT JOIN schedules ON schedules.dag_id = signs.dag_id
  -- A stale Dag may come back. Of any other with no schedule rows, only what is queued counts.
  WHERE since <= remade_at OR (remade_at IS NULL AND (is_stale OR event_id IS NULL))
  GROUP BY signs.dag_id, asset_id, remade_at, is_stale
),
emitted AS (
  {{scans.events_in(ranges="SELECT * FROM earlier")}}
),
routed AS (
  SELECT emitted.*, id AS event_id, {{rank_of_route()}} AS route, {{times.beginning_of_time()}} AS created_at
  FROM emitted
),
former AS (
  SELECT dag_id, event_id, route, timestamp, CASE WHEN {{is_surely_subscribed()}} THEN 0 ELSE 1 END AS doubt
  FROM routed AS reached
  WHERE route IS NOT NULL AND {{which_events}}
)

-- name: left_events(which_dags, which_events)
-- More events, in the columns of `former`: those that no run has, and whose asset has left the schedule.
UNION ALL
SELECT dag_id, event_id, 4, timestamp, {{has_left()}}
FROM (
  SELECT dag_id, id AS event_id, timestamp, {{times.beginning_of_time()}} AS created_at
  FROM (
    {{left_behind(which_dags)}}
  ) AS left_behind
) AS reached
WHERE {{which_events}} AND NOT {{scans.consumed(dag_id="reached.dag_id", event_id="reached.event_id")}}

-- name: has_left()
-- The doubt of an event whose asset has left the Dag's schedule. It is the greatest, so that any route overrules it.
2

-- name: left_behind(which_dags)
-- Those that the Dag's next run will note as lost, and those that one has.
/* if has_record */
SELECT dags.dag_id, e.id, e.timestamp
FROM (SELECT dag_id FROM dag WHERE {{which_dags}}) AS dags
{{scans.join_in_this_order()}} asset_link_exception AS noted ON noted.dag_id = dags.dag_id AND noted.state = 'lost'
{{scans.join_event(event_id="noted.event_id")}}
WHERE e.timestamp = noted.event_at
/* if may_read_versions */ /* if is_linked_by_us */
UNION ALL
{{model/schedule_changes.left_behind(which_dags)}}
/* end is_linked_by_us */ /* end may_read_versions */
/* else has_record */
SELECT target_dag_id AS dag_id, asset_id AS id, created_at AS timestamp FROM asset_dag_run_queue WHERE FALSE
/* end has_record */

-- name: within_reach(which_dags)
-- More signs: before 3.4, the next run reaches back to the last on each of the Dag's assets and aliases, however new its row.
UNION ALL
SELECT subscription.dag_id, asset_id, since, NULL, NULL, NULL
FROM (
  {{model/subscriptions.to_assets(which_dags, dag_id="scheduled.dag_id")}}
  UNION ALL
  SELECT dag_id, resolved.asset_id, NULL, NULL
  FROM ({{model/subscriptions.to_aliases(which_dags)}}) AS by_alias
  JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
  UNION ALL
  -- A Dag whose file is broken keeps its condition, which names its assets and aliases.
  SELECT dag_id, COALESCE(asset.id, resolved.asset_id), NULL, NULL
  FROM dag
  {{spelling.join_members(json="asset_expression", key="name")}}
  LEFT JOIN asset ON asset.name = {{spelling.item_text()}}
  LEFT JOIN asset_alias ON asset_alias.name = {{spelling.item_text()}}
  LEFT JOIN asset_alias_asset AS resolved ON resolved.alias_id = asset_alias.id
  WHERE {{which_dags}} AND is_stale AND has_import_errors
) AS subscription
JOIN (
  SELECT dag_id, CASE
    -- From where the mark started, since a late event is behind it and owed all the same.
    WHEN :unconsumed THEN COALESCE(
      {{inspect/survey.of_mark(dag_id="ran.dag_id", column="since")}}, last_run,
      CASE WHEN is_on_assets THEN {{model/subscriptions.last_redefined_at(dag_id="ran.dag_id")}} END
    )
    ELSE last_run
  END AS since
  FROM (
    SELECT dag_id, {{spelling.json_text(json="asset_expression")}} <> 'null' AS is_on_assets,
      (SELECT MAX(run_after) FROM dag_run WHERE dag_id = dag.dag_id AND run_type = 'asset_triggered') AS last_run
    FROM dag
    WHERE {{which_dags}} AND NOT :queue_names_events
  ) AS ran
) AS reach ON reach.dag_id = subscription.dag_id

-- name: rank_of_route()
-- As model/subscriptions ranks them. A Dag with no schedule rows has none of those, and ranks last.
CASE
  WHEN remade_at IS NULL THEN CASE
    WHEN is_stale OR NOT :queue_names_events OR {{model/releases.queued(dag_id="emitted.dag_id", event_id="emitted.id")}} THEN 4
  END
  WHEN EXISTS (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = emitted.dag_id AND asset_id = emitted.asset_id) THEN 1
  WHEN {{model/subscriptions.came_by_alias(dag_id="emitted.dag_id", event_id="emitted.id")}} THEN 2
  WHEN EXISTS (
    SELECT 1 FROM asset
    WHERE asset.id = emitted.asset_id AND (
      asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = emitted.dag_id)
      OR asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = emitted.dag_id)
    )
  ) THEN 3
END

-- name: is_surely_subscribed()
-- A run that was made after the event has one of the same asset. In between, the Dag may have been on its other
-- assets alone, unless this is the last such run; or it may have taken this asset only through an alias.
route < 4 AND ((timestamp <= seen_until AND (is_only_asset OR timestamp > last_run)) OR {{has_kept_its_version()}})
  AND (route = 2 OR NOT EXISTS (SELECT 1 FROM asset_alias_asset_event AS aliased WHERE aliased.event_id = reached.first_id))

-- name: has_kept_its_version()
-- Whether the Dag was still as it had been for its last run on the asset. Before 3.4 its next run takes the event in any case.
/* if may_read_versions */
(:queue_names_events AND timestamp > last_run AND NOT EXISTS (
  SELECT 1 FROM dag_version AS redefined
  WHERE redefined.dag_id = reached.dag_id AND redefined.created_at > seen_until AND redefined.created_at < reached.timestamp
))
/* else may_read_versions */ FALSE /* end may_read_versions */
