-- Why the Dag :dag_id is not running. A column that is named for one of the catalogue's blocks says whether
-- that one holds. One named may_be_ and one of its possibilities says that the rows leave it open.

-- name: switches()
-- What the scheduler asks of a Dag before it makes a run. It asks less of a partitioned one.
WITH RECURSIVE {{inspect/condition.parts(scheduled=inspect/dag/schedule.assets())}},
counted AS (
  SELECT route, via, name, uri FROM assets WHERE {{inspect/dag/schedule.counts_as_queued()}}
),
{{inspect/condition.circuit(queued="SELECT * FROM counted")}},
flags AS (
  SELECT
    is_paused IS TRUE AS paused,
    {{flag(column="is_draining")}} AS draining,
    is_stale IS TRUE AS stale,
    has_import_errors IS TRUE AS import_errors,
    NOT EXISTS (SELECT 1 FROM serialized_dag WHERE dag_id = :dag_id) AS not_serialized,
    {{flag(column="exceeds_max_non_backfill")}} AS is_marked,
    {{flag(column="timetable_asset_gated")}} AS is_gated,
    {{model/releases.is_partitioned(dag_id="dag.dag_id")}} AS is_partitioned,
    EXISTS (SELECT 1 FROM counted) AS is_queued,
    {{inspect/condition.is_unmet()}} AS is_unmet,
    EXISTS (SELECT 1 FROM dag_run WHERE dag_id = :dag_id AND state IN ('queued', 'running')) AS is_running,
    max_active_runs AS most_runs,
    next_dagrun_create_after AS next_time
  FROM dag
  WHERE dag_id = :dag_id
),
limits AS (
  SELECT
    flags.*,
    ((
      SELECT COUNT(*) FROM dag_run
      WHERE dag_id = :dag_id AND state IN ('queued', 'running')
        AND (run_type <> 'backfill' OR NOT (is_gated OR is_partitioned))
    ) >= most_runs) IS TRUE AS is_full
  FROM flags
)
SELECT
  paused, draining, stale, import_errors, not_serialized, is_partitioned, is_gated, is_queued, is_running, most_runs,
  is_full AS max_active_runs,
  is_marked AND NOT is_full AND NOT is_partitioned AS marked_as_full,
  is_gated AND next_time > CURRENT_TIMESTAMP AS time_schedule,
  is_gated AND next_time IS NULL AND NOT (is_full OR is_marked OR stale OR import_errors) AS schedule_ended,
  -- Airflow deletes the schedule's rows while the file is broken or gone, and keeps the condition.
  NOT EXISTS (SELECT 1 FROM assets) AND NOT ((stale OR import_errors) AND EXISTS (SELECT 1 FROM parts)) AS no_asset_schedule,
  (is_unmet OR NOT is_queued) AND EXISTS (SELECT 1 FROM assets WHERE twin_id IS NOT NULL) AS inactive_asset,
  (is_unmet OR NOT is_queued) AND EXISTS (SELECT 1 FROM assets WHERE route = 'reference' AND asset_id IS NULL) AS unresolved_reference,
  is_queued AND is_unmet AS waiting_for_assets,
  is_queued AND NOT is_unmet AS is_met,
  NOT (paused OR draining OR stale OR not_serialized) AND (
    is_partitioned OR NOT (import_errors OR is_full OR is_marked OR (is_gated AND (next_time <= CURRENT_TIMESTAMP) IS NOT TRUE))
  ) AS is_eligible
FROM limits

-- name: flag(column)
{{model/releases.dag_flag(dag_id="dag.dag_id", column)}}

-- name: assets()
-- What waits on each.
{{assets_up_to(most_events=spelling.highest_id())}}

-- name: assets_at_a_glance()
-- For the Dag's tab, which must answer behind any backlog.
{{assets_up_to(most_events=enough_for_a_glance())}}

-- name: enough_for_a_glance()
5000

-- name: assets_up_to(most_events)
WITH {{inspect/dag/waiting.events(most_events)}},
assets AS (
  {{inspect/dag/schedule.assets()}}
)
SELECT
  assets.*,
  COALESCE(own.events, 0) AS waiting,
  {{times.iso_text(time="own.since")}} AS waiting_since,
  not_queued, holds.partition_key, no_partition_key, unmapped_key, team
FROM assets
LEFT JOIN (
  SELECT asset_id, SUM(events) AS events, MIN(since) AS since FROM waiting GROUP BY asset_id
) AS own ON own.asset_id = assets.asset_id
CROSS JOIN (
  SELECT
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
  {{inspect/survey.cap(dag_id=":dag_id")}}
) AS cap
WHERE max_events > 0 OR exemption IS NOT NULL OR wrong_tag IS NOT NULL

-- name: pending_partitions()
/* if is_partitioned */
SELECT partition_key, {{times.iso_text(time="created_at")}} AS since
FROM asset_partition_dag_run
WHERE target_dag_id = :dag_id AND created_dag_run_id IS NULL
ORDER BY created_at, id
/* end is_partitioned */
