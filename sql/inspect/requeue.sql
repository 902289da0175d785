-- Which events the requeue command hands to the routine asset_link_requeue, and what follows.

-- name: unknown_event()
/* if event_ids */
SELECT MIN(named.id) AS event_id, CASE WHEN COUNT(*) > 0 THEN 'no_event' END AS error
FROM ({{named()}}) AS named
WHERE (SELECT 1 FROM asset_event WHERE id = named.id) IS NULL
/* end event_ids */

-- name: outcomes()
-- A row for each event that is due or asked for. `outcome` is requeued, already_queued or a refusal.
WITH {{inspect/inferred/unlinked.asked(more_events="")}},
candidates AS (
  SELECT judged.*, needs_requeuing /* if has_record */ OR (:unconsumed AND NOT :queue_names_events AND {{model/requeuing.may_go_with_the_mark(
    dag_id="judged.dag_id", event_id="judged.event_id", event_at="judged.timestamp", last_run="judged.last_run")}})
    /* end has_record */ AS needs_own_call
  FROM judged
),
outcomes AS (
  SELECT
    dag_id, event_id, asset_id, timestamp, needs_own_call,
    CASE
      WHEN is_dismissed THEN 'dismissed'
      WHEN refusal IS NOT NULL THEN refusal
      -- Asking for an event settles a doubt, but does not overrule Airflow's team filter.
      WHEN NOT COALESCE(is_allowed, :queue_names_events OR route <> 'reference') THEN 'team'
      WHEN timestamp <= queued_until AND NOT needs_own_call THEN 'already_queued'
      ELSE 'requeued'
    END AS outcome
  FROM candidates
  WHERE ({{is_due()}} AND NOT (waits AND timestamp <= queued_until))
    OR (:uncertain AND {{inspect/inferred/unlinked.is_lost()}})
  /* if event_ids */
    OR {{scans.is_in(value="event_id", set=named())}}
  UNION ALL
  SELECT
    dag.dag_id, e.id, e.asset_id, e.timestamp, FALSE,
    CASE
      WHEN {{scans.consumed(dag_id=":dag_id", event_id="e.id")}} THEN 'consumed'
      WHEN {{scans.is_in(value="e.id", set="SELECT event_id FROM linkless")}} THEN 'consumed'
      -- Then the key log has it.
      WHEN {{scans.is_in(value="e.id", set=named_and_subscribed())}} THEN 'partitioned'
      ELSE 'not_subscribed'
    END
  FROM {{scans.events_of(ids=scans.without(ids=named(), set="SELECT event_id FROM unlinked"))}}
  CROSS JOIN dag
  WHERE dag.dag_id = :dag_id
  /* end event_ids */
)
SELECT
  dag_id,
  event_id,
  outcome,
  -- The event to call the routine for. Before 3.4, the row for an asset's latest event covers the others that are owed.
  CASE WHEN :queue_names_events OR needs_own_call THEN event_id ELSE FIRST_VALUE(event_id) OVER latest_first END AS covering_event_id
FROM outcomes
WINDOW latest_first AS (PARTITION BY dag_id, asset_id, outcome ORDER BY timestamp DESC, event_id DESC)
ORDER BY timestamp, event_id

-- name: is_due()
-- Whether a row of `judged` goes without being named. A queue row that is older than an event shows that no
-- run has been made since.
(is_certain OR (waits AND NOT is_behind_last_run AND NOT is_dismissed AND refusal IS NULL AND is_allowed IS TRUE))

-- name: named()
SELECT DISTINCT id FROM ({{spelling.numbers(array=":event_ids")}}) AS given

-- name: named_and_subscribed()
SELECT event_id
{{inspect/inferred/unlinked.reached(
  which_dags="dag_id = :dag_id", which_events=inspect/inferred/unlinked.after_subscribing())}}
  AND event_id IN ({{named()}})

-- name: next_run()
-- All that the Dag's rule would give its next run, once :event_ids were back in the queue.
WITH requeued AS (
  SELECT e.id, e.timestamp FROM {{scans.events_of(ids=named())}}
),
/* if queue_names_events */
{{inspect/dry_run.by_queue(bounds="SELECT {{times.end_of_time()}} AS upper_bound")}}
SELECT id AS event_id, timestamp FROM selected
UNION
SELECT id, timestamp FROM requeued
/* else queue_names_events */
next_run AS (
  -- Airflow gives the run the time of the Dag's latest queue row.
  SELECT MAX(created_at) AS run_after
  FROM (
    SELECT created_at FROM asset_dag_run_queue WHERE target_dag_id = :dag_id
    UNION ALL
    SELECT {{model/requeuing.row_time(last_run="last_run")}}
    FROM requeued AS e
    CROSS JOIN (SELECT {{scans.previous_run(dag_id=":dag_id", run_after=times.end_of_time())}} AS last_run) AS way
  ) AS queue
),
/* if unconsumed */
{{inspect/dry_run.by_unconsumed(run_after=times.end_of_time())}}
SELECT id AS event_id, timestamp FROM requeued
UNION
/* else unconsumed */
{{inspect/dry_run.by_window(run_after="(SELECT run_after FROM next_run)", include_backlog=inspect/run.keeps_backlog())}}
/* end unconsumed */
SELECT id AS event_id, timestamp
FROM selected
WHERE NOT :ignores_aliases
  OR (SELECT asset_id FROM asset_event WHERE id = selected.id) IN ({{model/subscriptions.direct_assets(dag_id=":dag_id")}})
/* end queue_names_events */
ORDER BY timestamp, event_id
