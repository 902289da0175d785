-- Which events the requeue command hands to the routine asset_link_requeue_events, and what follows.

-- name: request()
-- `is_exact` says that only what is selected goes, and not the Dag's certain losses too.
SELECT
  {{needs_selection()}} AS needs_selection,
  {{needs_selection()}} OR {{has(option="finding")}} AS is_exact,
  CASE
    WHEN :all AND (:again OR {{has_fate_or_match()}} OR {{has(option="finding")}})
      THEN CASE WHEN :again THEN 'no_replay_target' ELSE 'no_target' END
    WHEN NOT :again THEN CASE WHEN {{asks_for(fate="'failed'")}} OR {{asks_for(fate="'running'")}} OR {{asks_for(fate="'processed'")}} THEN 'not_again' END
    WHEN :uncertain OR NOT (
      {{has_fate_or_match()}} OR {{has(option="event_ids")}} OR {{has(option="since")}} OR {{has(option="finding")}}
    ) THEN 'no_replay_target'
  END AS error

-- name: needs_selection()
{{has_fate_or_match()}} OR ({{has(option="event_ids")}} AND {{has_span()}})

-- name: has_fate_or_match()
{{has(option="fate")}} OR :failed OR {{has(option="match")}}

-- name: has(option)
/* if {{option}} */ TRUE /* else {{option}} */ FALSE /* end {{option}} */

-- name: has_span()
({{has(option="since")}} OR {{has(option="until")}})

-- name: asks_for(fate)
(({{has(option="fate")}} OR :failed) AND {{inspect/selection.is_wanted(fate)}})

-- name: unknown_event()
/* if event_ids */
SELECT MIN(named.id) AS event_id, CASE WHEN COUNT(*) > 0 THEN 'no_event' END AS error
FROM ({{inspect/selection.named()}}) AS named
WHERE (SELECT 1 FROM asset_event WHERE id = named.id) IS NULL OR NOT {{inspect/visibility.is_visible(event_id="named.id")}}
/* end event_ids */

-- name: outcomes()
-- A row for each event that is due or asked for. `outcome` is requeued, already_queued or a refusal.
WITH {{inspect/inferred/unlinked.asked(more_events="")}},
candidates AS (
  SELECT judged.*, needs_requeuing OR (:unconsumed AND NOT :queue_names_events AND state = 'waiting' AND is_behind_last_run) IS TRUE
    /* if has_record */ OR (:unconsumed AND NOT :queue_names_events AND {{model/requeuing.may_go_with_the_mark(
    dag_id="judged.dag_id", event_id="judged.event_id", event_at="judged.timestamp", last_run="judged.last_run")}})
    /* end has_record */ AS needs_exception
  FROM judged
),
outcomes AS (
  SELECT
    dag_id, event_id, timestamp,
    CASE
      WHEN is_dismissed THEN 'dismissed'
      WHEN refusal IS NOT NULL THEN refusal
      -- Asking for an event settles a doubt, but does not overrule Airflow's team filter.
      WHEN NOT COALESCE(is_allowed, :queue_names_events OR route <> 'reference') THEN 'team'
      WHEN timestamp <= queued_until AND NOT needs_exception THEN 'already_queued'
      ELSE 'requeued'
    END AS outcome
  FROM candidates
  WHERE (NOT :is_exact AND {{inspect/audit/common.in_span(time="timestamp")}} AND (
    ({{is_due()}} AND (waits AND timestamp <= queued_until) IS NOT TRUE)
    OR (:uncertain AND {{inspect/inferred/unlinked.lacks_a_run()}})
  ))
  /* if event_ids */
    OR {{scans.is_in(value="event_id", set=inspect/selection.named())}}
  UNION ALL
  SELECT
    dag.dag_id, e.id, e.timestamp,
    CASE
      WHEN {{scans.consumed(dag_id=":dag_id", event_id="e.id")}} THEN 'consumed'
      WHEN {{scans.is_in(value="e.id", set="SELECT event_id FROM linkless")}} THEN 'consumed'
      -- Then the key log has it.
      WHEN {{scans.is_in(value="e.id", set=named_and_subscribed())}} THEN 'partitioned'
      ELSE 'not_subscribed'
    END
  FROM {{scans.events_of(ids=scans.without(ids=inspect/selection.named(), set="SELECT event_id FROM unlinked"))}}
  CROSS JOIN dag
  WHERE dag.dag_id = :dag_id
  /* end event_ids */
)
SELECT dag_id, event_id, outcome
FROM outcomes
WHERE {{inspect/visibility.is_visible(event_id="outcomes.event_id")}}
ORDER BY timestamp, event_id

-- name: is_due()
-- Whether a row of `judged` goes without being named. A queue row that is older than an event shows that no
-- run has been made since.
(is_certain OR (waits AND NOT is_behind_last_run AND NOT is_dismissed AND refusal IS NULL AND is_allowed IS TRUE))

-- name: named_and_subscribed()
SELECT event_id
{{inspect/inferred/unlinked.reached(
  which_dags="dag_id = :dag_id", which_events=inspect/inferred/unlinked.after_subscribing())}}
  AND event_id IN ({{inspect/selection.named()}})

-- name: next_run()
SELECT event_id
FROM ({{next_events()}}) AS next_events
WHERE {{inspect/visibility.is_visible(event_id="next_events.event_id")}}
ORDER BY timestamp, event_id

-- name: next_runs()
-- How those events would be dealt out. `warning` names one of the catalogue's remarks, by Airflow's default max_map_length.
SELECT runs, largest_run, CASE WHEN runs > 100 THEN 'many_runs' WHEN largest_run > 1024 THEN 'large_run' END AS warning
FROM (
  SELECT
    CASE WHEN events <= most THEN 1 WHEN most > 0 THEN (events + most - 1 - (events + most - 1) % most) / most ELSE 1 END AS runs,
    CASE WHEN most BETWEEN 1 AND events THEN most ELSE events END AS largest_run
  FROM (SELECT COUNT(*) AS events FROM ({{next_events()}}) AS next_events) AS counted
  CROSS JOIN (
    SELECT CASE WHEN NOT :is_batched THEN 1 WHEN :is_linked_by_us THEN max_events ELSE 0 END AS most
    FROM ({{inspect/survey.cap(dag_id=":dag_id")}}) AS cap
  ) AS each_run
) AS dealt

-- name: next_events()
-- All that the Dag's rule would give its next runs, once :event_ids were back in the queue.
WITH requeued AS (
  SELECT e.id, e.timestamp FROM {{scans.events_of(ids=inspect/selection.named())}}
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
{{inspect/dry_run.by_unconsumed()}}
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
