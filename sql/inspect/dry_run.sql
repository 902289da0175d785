-- What a rule would select, with no routine installed and nothing locked.

-- name: preview()
-- For the run :dag_run_id.
{{applied()}}
SELECT
  later_than,
  no_later_than,
  counts.selected,
  consumed,
  CASE WHEN consumed = 0 THEN counts.selected ELSE 0 END AS would_link,
  CASE WHEN misfit IS NOT NULL THEN 'run_does_not_fit' END AS error,
  misfit
FROM fit
CROSS JOIN printed_bounds
CROSS JOIN (
  SELECT
    COUNT(*) AS selected,
    (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id) AS consumed
  FROM selected
) AS counts

-- name: applied()
-- The start of a query, in which the run's rule has been given the arguments that its routine would.
WITH
/* if by_window */
{{by_window(run_after=run_after(), include_backlog=":include_backlog")}},
{{fit(misfit=model/runs.is_not_plainly_triggered())}},
/* end by_window */
/* if by_unconsumed */
{{by_unconsumed(run_after=run_after())}},
{{fit(misfit=model/owed.misfit())}},
/* end by_unconsumed */
/* if by_queue */
{{by_queue(bounds=queue_bounds())}},
{{fit(misfit=model/queue.misfit())}},
/* end by_queue */
/* if by_partition */
{{selection(bounds=no_bounds(), events=model/partition.events(partition_run_id=":partition_run_id"))}},
{{fit(misfit=model/partition.misfit(partition_run_id=":partition_run_id"))}},
/* end by_partition */
printed_bounds AS (
  SELECT
    {{times.iso_text(time="NULLIF(lower_bound, {{times.beginning_of_time()}})")}} AS later_than,
    {{times.iso_text(time="NULLIF(upper_bound, {{times.end_of_time()}})")}} AS no_later_than
  FROM bounds
)

-- name: by_window(run_after, include_backlog)
{{selection(
  bounds=model/window.bounds(dag_id=":dag_id", run_after, include_backlog),
  events=model/window.events(dag_id=":dag_id", lower_bound=lower_bound(), upper_bound=upper_bound()))}}

-- name: by_unconsumed(run_after)
-- From the Dag's mark, or from where that would start.
bounds AS (
  SELECT
    COALESCE(
      {{inspect/survey.of_mark(dag_id=":dag_id", column="event_at")}},
      {{model/mark.start(dag_id=":dag_id", run_after, catchup=inspect/run.catchup())}}
    ) AS lower_bound,
    {{times.end_of_time()}} AS upper_bound
),
offered AS (
  SELECT id, timestamp
  FROM (
    {{model/subscriptions.events_between(
      dag_id=":dag_id", assets=model/subscriptions.assets(dag_id=":dag_id"), lower_bound=lower_bound(), upper_bound=times.end_of_time())}}
  ) AS e
  WHERE COALESCE({{inspect/survey.state(dag_id=":dag_id", event_id="e.id", event_at="e.timestamp")}}, 'waiting') = 'waiting'
    AND (
      {{model/subscriptions.condition_has(dag_id=":dag_id", kind="alias")}}
      OR (SELECT asset_id FROM asset_event WHERE id = e.id) IN ({{model/subscriptions.assets(dag_id=":dag_id")}})
    )
  /* if has_record */
  UNION ALL
  {{model/owed.exceptions(dag_id=":dag_id", condition="TRUE")}}
  /* end has_record */
),
selected AS (
  SELECT id, timestamp
  FROM offered AS e
  WHERE {{model/mark.is_undelivered_or_replayed(dag_id=":dag_id")}} AND {{model/teams.let_default_rule_link(
    dag_id=":dag_id", event_id="e.id", is_allowed=inspect/inferred/causes.allowed(dag_id=":dag_id", event_id="e.id"))}}
)

-- name: by_queue(bounds)
{{selection(bounds, events=model/queue.events(
  dag_id=":dag_id", catchup=inspect/run.catchup(), last_queued_id=spelling.highest_id(), upper_bound=upper_bound()))}}

-- name: selection(bounds, events)
bounds AS (
  {{bounds}}
),
selected AS (
  {{events}}
)

-- name: fit(misfit)
fit AS (
  SELECT {{model/runs.misfit(dag_run_id=":dag_run_id", reason=misfit)}} AS misfit
)

-- name: run_after()
{{model/runs.run_after(dag_run_id=":dag_run_id")}}

-- name: lower_bound()
(SELECT lower_bound FROM bounds)

-- name: upper_bound()
(SELECT upper_bound FROM bounds)

-- name: no_bounds()
SELECT {{times.beginning_of_time()}} AS lower_bound, {{times.end_of_time()}} AS upper_bound

-- name: queue_bounds()
-- What has been consumed takes the place of a lower bound.
SELECT {{times.beginning_of_time()}} AS lower_bound, {{model/queue.upper_bound(dag_run_id=":dag_run_id")}} AS upper_bound
