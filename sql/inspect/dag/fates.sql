-- What has become of the recent events of the Dag :dag_id. It reads a bounded number, however long the history.
-- The audit is what reads them all, and weighs whether a loss is certain.

-- name: unprocessed()
WITH {{all()}}
SELECT CASE fate WHEN 'failed' THEN 'failed_run' ELSE fate END AS kind, {{spelling.json_list(item="id")}} AS event_ids
FROM fates
WHERE fate IN ('failed', 'lost')
GROUP BY fate
ORDER BY fate

-- name: listing()
-- For the Dag's tab, newest first.
WITH {{all()}}
SELECT fates.id, fate, {{times.iso_text(time="fates.timestamp")}} AS timestamp, fates.asset_id, asset.name, asset.uri,
  (SELECT source_dag_id FROM asset_event WHERE id = fates.id) AS source_dag_id
FROM fates
LEFT JOIN asset ON asset.id = fates.asset_id
WHERE fate <> 'dismissed'
ORDER BY fates.timestamp DESC, fates.id DESC

-- name: all()
-- Common table expressions that end in `fates`: delivered, waiting, failed, lost, dismissed, or NULL where the rows do not say.
recent AS (
  SELECT id
  FROM (
    SELECT id, timestamp FROM ({{scans.events_in(ranges=newest_of_assets())}}) AS on_assets
    UNION
    SELECT e.id, e.timestamp FROM {{scans.events_of(ids=scans.alias_events(dag_id=":dag_id", span=newest_of_aliases()))}}
  ) AS offered
  ORDER BY timestamp DESC, id DESC
  LIMIT {{how_many()}}
),
failed AS (
  SELECT DISTINCT event_id AS id FROM ({{inspect/failed.unmended(failures=newest_failures())}}) AS failures
),
left_behind AS (
  SELECT id FROM ({{inspect/inferred/former.left_behind(which_dags="dag_id = :dag_id")}}) AS left_behind ORDER BY id DESC LIMIT {{how_many()}}
),
facts AS (
  SELECT
    e.id, e.asset_id, e.timestamp,
    {{inspect/replay.state()}} AS state,
    {{inspect/replay.is_consumed()}} AS is_consumed
  FROM {{scans.events_of(ids="SELECT id FROM recent UNION SELECT id FROM failed UNION SELECT id FROM left_behind")}}
  LIMIT {{spelling.highest_id()}} -- Or each column is worked out again wherever it is named.
),
bounds AS (
  SELECT
    {{scans.previous_run(dag_id=":dag_id", run_after=times.end_of_time())}} AS last_run,
    {{model/subscriptions.oldest_row_at(dag_id=":dag_id")}} AS subscribed_at,
    MIN(CASE WHEN is_consumed THEN timestamp END) AS first_consumed_at
  FROM facts
),
fates AS (
  SELECT e.id, e.asset_id, e.timestamp, CASE
    /* if has_record */
    WHEN {{model/mark.is_dismissed(dag_id=":dag_id", event_id="e.id", event_at="e.timestamp")}} THEN 'dismissed'
    WHEN {{model/mark.is_asked_again(dag_id=":dag_id", event_id="e.id", event_at="e.timestamp")}} THEN 'waiting'
    /* end has_record */
    WHEN e.id IN (SELECT id FROM failed) THEN 'failed'
    WHEN is_consumed OR {{model/mark.was_delivered(state="e.state")}} THEN 'delivered'
    /* if is_partitioned */
    WHEN e.id IN ({{model/partition.pending_event_ids(dag_id=":dag_id")}}) THEN 'waiting'
    -- Only the key log could say more, and it has no index on the event.
    WHEN {{model/releases.of_event(column="partition_key")}} IS NOT NULL THEN NULL
    /* end is_partitioned */
    WHEN {{model/releases.queued(dag_id=":dag_id", event_id="e.id")}} THEN 'waiting'
    WHEN e.state = 'lost' OR (e.id IN (SELECT id FROM left_behind) AND e.id NOT IN (SELECT id FROM recent)) THEN 'lost'
    WHEN e.state IS NULL AND e.timestamp <= subscribed_at THEN NULL
    WHEN {{inspect/inferred/causes.allowed(dag_id=":dag_id", event_id="e.id")}} IS FALSE THEN NULL
    WHEN NOT :queue_names_events AND NOT :is_partitioned AND {{model/mark.is_owed(
      state="CASE WHEN :unconsumed THEN e.state END", event_at="e.timestamp", last_run="last_run")}} THEN 'waiting'
    -- A clean takes the oldest runs first, so those before any that is linked may have been theirs.
    WHEN e.state IS NOT NULL OR (e.timestamp <= last_run) IS NOT TRUE OR e.timestamp > first_consumed_at THEN 'lost'
  END AS fate
  FROM facts AS e
  CROSS JOIN bounds
)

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

-- name: newest_failures()
SELECT * FROM ({{inspect/failed.failures(which_dags="dag_id = :dag_id")}}) AS failures ORDER BY event_id DESC LIMIT {{how_many()}}
