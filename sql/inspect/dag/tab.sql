-- What the tab shows of the Dag :dag_id beside its explanation. Each query reads a bounded number of events.

-- name: counts()
-- By fate, and by what decides who may see an event. `cut_kinds` lists the kinds of which there were more than it has looked at.
WITH {{inspect/dag/fates.recent()}},
looked_at AS (
  SELECT 'recent' AS kind, id FROM recent
  UNION ALL
  SELECT 'failed', id FROM ({{inspect/dag/fates.newest_failures(how_many=most())}}) AS failures
  UNION ALL
  SELECT 'running', event_id FROM ({{inspect/selection.in_unfinished_runs()}} LIMIT {{most()}}) AS running
  /* if has_record */
  UNION ALL
  SELECT 'dismissed', event_id FROM (SELECT event_id FROM asset_link_dismissal WHERE dag_id = :dag_id LIMIT {{most()}}) AS dismissed
  /* end has_record */
  UNION ALL
  SELECT 'undelivered', id FROM (
    {{model/fates.undelivered(dag_id=":dag_id", outlook=":outlook", most_events=most())}}
    {{inspect/outlook.queued(most_events=most())}}
    {{inspect/outlook.catchups_backlog(most_events=most())}}
  ) AS undelivered
),
judged AS (
  SELECT e.asset_id, e.timestamp, (SELECT source_dag_id FROM asset_event WHERE id = e.id) AS source_dag_id, {{inspect/outlook.fate()}} AS fate
  FROM {{scans.events_of(ids="SELECT DISTINCT id FROM looked_at")}}
  WHERE {{times.before_deadline(column="e.id")}}
  LIMIT {{spelling.highest_id()}} -- Or the fate is worked out again wherever it is named.
)
SELECT fate, asset_id, source_dag_id, COUNT(*) AS count,
  (SELECT name FROM asset WHERE id = judged.asset_id) AS name, (SELECT uri FROM asset WHERE id = judged.asset_id) AS uri,
  {{times.iso_text(time="MIN(timestamp)")}} AS earliest, {{times.iso_text(time="MAX(timestamp)")}} AS latest,
  (
    SELECT {{spelling.json_list(item="kind")}}
    FROM (SELECT kind FROM looked_at GROUP BY kind HAVING COUNT(DISTINCT id) >= {{most()}}) AS cut
  ) AS cut_kinds
FROM judged
WHERE fate IS NOT NULL
GROUP BY fate, asset_id, source_dag_id

-- name: most()
{{inspect/dag.enough_for_a_glance()}}

-- name: schedule()
SELECT {{spelling.json_text(json="asset_expression")}} AS asset_expression, timetable_summary,
  {{times.iso_text(time="next_dagrun_create_after")}} AS next_time
FROM dag
WHERE dag_id = :dag_id

-- name: pending_partitions()
-- The oldest, with a row for each asset that has an event in it.
/* if is_partitioned */
SELECT pending.id AS partition_run_id, pending.partition_key, {{times.iso_text(time="pending.created_at")}} AS since, logged.asset_id
FROM (
  SELECT id, partition_key, created_at
  FROM asset_partition_dag_run
  WHERE target_dag_id = :dag_id AND created_dag_run_id IS NULL
  ORDER BY created_at, id
  LIMIT 10
) AS pending
LEFT JOIN partitioned_asset_key_log AS logged ON logged.asset_partition_dag_run_id = pending.id
GROUP BY pending.id, pending.partition_key, pending.created_at, logged.asset_id
ORDER BY pending.created_at, pending.id
/* end is_partitioned */
