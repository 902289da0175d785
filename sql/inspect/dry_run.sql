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
{{by_unconsumed()}},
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

-- name: by_unconsumed()
bounds AS (
  SELECT {{times.typed(time=":outlook_event_at")}} AS lower_bound, {{times.end_of_time()}} AS upper_bound
),
selected AS (
  SELECT e.id, e.timestamp
  FROM {{scans.events_of(ids=spelling.each_once(ids=ahead()))}}
  WHERE {{model/outlook.is_owed(dag_id=":dag_id", outlook=":outlook", is_allowed=inspect/outlook.is_allowed())}}
)

-- name: ahead()
-- With no mark, the model finds an alias's events by its assets. A link finds those of a deleted asset too.
{{model/outlook.ahead(dag_id=":dag_id", outlook=":outlook", most_events=spelling.highest_id())}}
/* if outlook_has_mark */ /* else outlook_has_mark */
UNION ALL
{{scans.alias_events(dag_id=":dag_id", span=model/plans.alias_span(dag_id=":dag_id", lower_bound=lower_bound(), upper_bound=times.end_of_time()))}}
/* end outlook_has_mark */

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
