-- What has become of the recent events of the Dag :dag_id. It judges a bounded number, however long the history.

-- name: unprocessed()
WITH {{all()}}
SELECT CASE fate WHEN 'failed' THEN 'failed_run' ELSE fate END AS kind, {{spelling.json_list(item="id")}} AS event_ids
FROM fates
WHERE fate IN ('failed', 'lost', 'paused') AND {{inspect/visibility.is_visible(event_id="fates.id")}}
GROUP BY fate
ORDER BY fate

-- name: listing()
-- For the chart in the Dag's tab, oldest first.
WITH {{all()}}
SELECT fate, {{times.iso_text(time="fates.timestamp")}} AS timestamp, asset_id,
  (SELECT source_dag_id FROM asset_event WHERE id = fates.id) AS source_dag_id
FROM fates
WHERE fate <> 'dismissed'
ORDER BY fates.timestamp

-- name: all()
-- Common table expressions that end in `fates`: of the newest events, and of some older ones that have failed or left the schedule.
{{recent()}},
failures AS (
  {{newest_failures(how_many=how_many())}}
),
left_behind AS (
  SELECT id FROM ({{inspect/inferred/former.left_behind(which_dags="dag_id = :dag_id")}}) AS left_behind ORDER BY id DESC LIMIT {{how_many()}}
),
fates AS (
  SELECT e.id, e.asset_id, e.timestamp, {{inspect/outlook.fate()}} AS fate
  FROM {{scans.events_of(ids="SELECT id FROM recent UNION SELECT id FROM failures UNION SELECT id FROM left_behind")}}
  LIMIT {{spelling.highest_id()}} -- Or the fate is worked out again wherever it is named.
)

-- name: recent()
recent AS (
  SELECT id
  FROM (
    SELECT id, timestamp FROM ({{scans.events_in(ranges=newest_of_assets())}}) AS on_assets
    UNION
    SELECT e.id, e.timestamp FROM {{scans.events_of(ids=scans.alias_events(dag_id=":dag_id", span=newest_of_aliases()))}}
  ) AS offered
  ORDER BY timestamp DESC, id DESC
  LIMIT {{how_many()}}
)

-- name: newest_failures(how_many)
SELECT event_id AS id FROM ({{model/fates.failures(which_dags="dag_id = :dag_id")}}) AS failures ORDER BY event_id DESC LIMIT {{how_many}}

-- name: how_many()
500

-- name: newest_of_assets()
SELECT asset_id, {{times.end_of_time()}} AS until, COALESCE(
  {{inspect/dag/schedule.of_nth_last_event(column="timestamp", asset_id="own.asset_id", offset=how_many())}}, {{times.beginning_of_time()}}
) AS since
FROM ({{model/subscriptions.assets(dag_id=":dag_id")}}) AS own
LIMIT {{spelling.highest_id()}}

-- name: newest_of_aliases()
SELECT COALESCE(MAX({{scans.nth_newest_of_alias(alias_id="by_alias.alias_id", offset=how_many())}}), 0) AS first_id,
  CASE WHEN {{model/subscriptions.condition_has(dag_id=":dag_id", kind="alias")}} THEN {{spelling.highest_id()}} ELSE 0 END AS last_id
FROM dag_schedule_asset_alias_reference AS by_alias
WHERE dag_id = :dag_id
