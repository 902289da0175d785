-- Which events `requeue --again` hands to the routine asset_link_replay.

-- name: outcomes()
-- A row for each outcome, with its events as one JSON array, since there may be very many.
-- run_id names a run that has some of the refused ones, and so could be cleared instead.
WITH judged AS (
  SELECT e.id, CASE
    /* if has_record */
    WHEN {{model/mark.is_dismissed(dag_id=":dag_id", event_id="e.id", event_at="e.timestamp")}} THEN 'dismissed'
    /* end has_record */
    WHEN {{model/releases.is_partitioned(dag_id=":dag_id")}} THEN 'partitioned'
    WHEN {{model/releases.of_event(column="partition_key")}} IS NOT NULL THEN 'partition_key'
    WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
    WHEN NOT {{model/subscriptions.reaches(dag_id=":dag_id")}} THEN 'not_subscribed'
    WHEN {{inspect/inferred/causes.allowed(dag_id=":dag_id", event_id="e.id")}} IS FALSE AND NOT {{is_consumed()}} THEN 'team'
    WHEN NOT :is_linked_by_us THEN 'no_plugin'
    WHEN {{is_queued()}} THEN 'already_queued'
    ELSE 'requeued'
  END AS outcome
  FROM {{scans.events_of(ids=chosen())}}
  WHERE {{inspect/audit/common.in_span(time="e.timestamp")}} AND {{inspect/visibility.is_visible(event_id="e.id")}}
  LIMIT {{spelling.highest_id()}} -- Or the outcome is worked out again wherever it is named.
)
SELECT outcome, event_ids, (SELECT run_id FROM dag_run WHERE id = last_run_id) AS run_id
FROM (
  SELECT outcome, {{spelling.json_list(item="judged.id")}} AS event_ids,
    MAX(CASE WHEN outcome NOT IN ('requeued', 'already_queued', 'dismissed') THEN (
      SELECT MAX(link.dag_run_id) {{model/runs.links_of_event(dag_id=":dag_id", event_id="judged.id", that="TRUE")}}
    ) END) AS last_run_id
  FROM judged
  GROUP BY outcome
) AS grouped

-- name: chosen()
/* if event_ids */
{{inspect/selection.named()}}
/* if failed */ /* if is_linked_by_us */
-- Those that have been asked for already, so that a second request says so.
UNION
{{failed_and_asked_again()}}
/* end is_linked_by_us */ /* end failed */
/* else event_ids */
SELECT DISTINCT e.id
FROM (
  SELECT event_id AS id, timestamp, created_at
  {{inspect/inferred/unlinked.reached(which_dags="dag_id = :dag_id", which_events=inspect/audit/common.in_span(time="reached.timestamp"))}}
) AS e
-- Airflow makes the schedule rows anew after a Dag's file was broken.
WHERE e.timestamp > e.created_at OR {{state()}} IS NOT NULL OR {{is_consumed()}}
/* end event_ids */

-- name: is_queued()
-- Whether the Dag's next run takes the event `e` as things stand.
/* if queue_names_events */ {{model/releases.queued(dag_id=":dag_id", event_id="e.id")}}
/* else queue_names_events */
EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_id = e.asset_id) AND {{state()}} IN ('waiting', 'owed')
/* end queue_names_events */
AND {{model/mark.is_undelivered_or_replayed(dag_id=":dag_id")}}

-- name: state()
{{inspect/survey.state(dag_id=":dag_id", event_id="e.id", event_at="e.timestamp")}}

-- name: is_consumed()
{{model/runs.is_consumed(dag_id=":dag_id")}}

-- name: failed_and_asked_again()
SELECT e.id
FROM ({{model/fates.failures(which_dags="dag_id = :dag_id")}}) AS failure
{{scans.join_event(event_id="failure.event_id")}}
WHERE {{inspect/selection.fits_all_but_ids(event_id="e.id", time="e.timestamp")}}
  AND {{model/mark.is_asked_again(dag_id=":dag_id", event_id="e.id", event_at="e.timestamp")}}
