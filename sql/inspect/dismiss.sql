-- Which events the dismiss command hands to the routine asset_link_dismiss, and what is dismissed already.

-- name: request()
SELECT
  TRUE AS needs_catchup_dags,
  /* if fate */ TRUE /* else fate */ :failed /* end fate */ AS needs_selection,
  CASE
    WHEN NOT :has_record THEN 'no_record'
    WHEN SUBSTR(COALESCE(:note, ''), 1001) <> '' THEN 'long_note'
  END AS error

-- name: chosen()
-- `is_still_due` says that the event cannot be withdrawn.
/* if undo */
SELECT event_id, FALSE AS is_still_due, FALSE AS is_in_failed_run, NULL AS error
FROM ({{dismissals()}}) AS dismissals
WHERE {{inspect/selection.is_asked(event_id="dismissals.event_id", time="event_at")}}
ORDER BY event_at, event_id
/* else undo */
WITH {{inspect/inferred/unlinked.deliverable(which_dags="dag_id = :dag_id")}},
/* if event_ids */
others AS (
  SELECT e.id AS event_id, e.timestamp
  FROM {{scans.events_of(ids=scans.without(ids=inspect/selection.named(), set="SELECT event_id FROM unlinked"))}}
),
/* else event_ids */
{{inspect/audit/doubled.doubles()}},
others AS (
  SELECT event_id, timestamp
  FROM (
    SELECT event_id, timestamp FROM doubles
    UNION
    SELECT event_id, timestamp FROM ({{model/fates.failed_events(which_dags="dag_id = :dag_id")}}) AS failures
    UNION
    SELECT id, timestamp FROM ({{inspect/audit/clean.asked_again(which_dags="dag_id = :dag_id")}}) AS asked_again
  ) AS had
),
/* end event_ids */
chosen AS (
  SELECT
    event_id, timestamp, NULL AS error,
    -- On 3.4, only catchup brings an event that has no queue row.
    NOT :is_linked_by_us AND {{inspect/inferred/unlinked.is_taken_by_next_run()}}
      AND (NOT :queue_names_events OR ({{inspect/audit/common.has_catchup()}} AND route <> 'reference')) AS is_still_due
  FROM judged
  WHERE NOT is_dismissed
  UNION ALL
  SELECT event_id, timestamp, CASE WHEN NOT {{is_the_dags(event_id="others.event_id")}} THEN 'not_the_dags_event' END,
    {{model/runs.in_unfinished_run(dag_id=":dag_id", event_id="others.event_id")}}
    /* if has_partitions */ OR event_id IN ({{model/partition.pending_event_ids(dag_id=":dag_id")}}) /* end has_partitions */
  FROM others
  WHERE NOT {{model/mark.is_dismissed(dag_id=":dag_id", event_id="others.event_id", event_at="others.timestamp")}}
)
SELECT event_id, is_still_due, {{model/runs.in_run(dag_id=":dag_id", event_id="each_once.event_id", that="holder.state = 'failed'")}} AS is_in_failed_run, error
FROM (SELECT DISTINCT * FROM chosen) AS each_once
WHERE {{inspect/selection.is_asked(event_id="each_once.event_id", time="each_once.timestamp")}}
ORDER BY timestamp, event_id
/* end undo */

-- name: is_the_dags(event_id)
-- So that a mistyped id is refused.
(
  /* if event_ids */
  (SELECT asset_id FROM asset_event WHERE id = {{event_id}}) IN ({{model/subscriptions.assets(dag_id=":dag_id")}})
  OR {{model/subscriptions.came_by_alias(dag_id=":dag_id", event_id)}}
  OR {{scans.consumed(dag_id=":dag_id", event_id)}}
  OR {{event_id}} IN (SELECT event_id FROM ({{model/fates.failures(which_dags="dag_id = :dag_id")}}) AS failures)
  /* else event_ids */ TRUE /* end event_ids */
)

-- name: listing()
SELECT
  event_id, {{times.iso_text(time="dismissed_at")}} AS dismissed_at, note,
  ROW_NUMBER() OVER (PARTITION BY dismissed_at, note ORDER BY event_at, event_id) AS place
FROM ({{dismissals()}}) AS dismissals
ORDER BY dismissals.dismissed_at, note, place

-- name: dismissals()
SELECT event_id, event_at, dismissed_at, note
FROM asset_link_dismissal
WHERE dag_id = :dag_id AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)
