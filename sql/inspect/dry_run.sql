-- What each rule would do for the run :dag_run_id, with no routine installed and nothing locked.
-- The sections that are named for a rule hand it the arguments that its routine would.

-- name: preview(applied)
{{applied}}
SELECT
  misfit,
  later_than,
  no_later_than,
  (SELECT COUNT(*) FROM selected) AS selected,
  (SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id) AS consumed
FROM fit CROSS JOIN printed_bounds

-- name: window()
{{applied(
  bounds=rules/window.bounds(dag_id=dag_id(), run_after=run_after(), include_backlog=":include_backlog"),
  events=rules/window.events(dag_id=dag_id(), lower_bound=lower_bound(), upper_bound=upper_bound()),
  misfit=rules/window.misfit())}}

-- name: unconsumed()
{{by_unconsumed(events=rules/unconsumed.events(dag_id=dag_id(), lower_bound=lower_bound(), upper_bound=upper_bound()))}}

-- name: unconsumed_with_teams()
{{by_unconsumed(events=rules/unconsumed.events_within_teams(
  dag_id=dag_id(), lower_bound=lower_bound(), upper_bound=upper_bound(),
  is_allowed=rules/teams.allowed(dag_id=dag_id(), event_id="offered.id")))}}

-- name: by_unconsumed(events)
{{applied(
  bounds=rules/unconsumed.bounds(
    dag_id=dag_id(), run_after=run_after(), catchup=":catchup", lookback_seconds=":lookback_seconds"),
  events,
  misfit=rules/unconsumed.misfit())}}

-- name: queue()
{{applied(
  bounds=rules/queue.bounds(dag_run_id=":dag_run_id"),
  events=rules/queue.events(
    dag_id=dag_id(), catchup=":catchup", last_queued_id=rules/queue.whole_queue(), upper_bound=upper_bound()),
  misfit=rules/queue.misfit())}}

-- name: partition()
{{applied(
  bounds=rules/partition.bounds(),
  events=rules/partition.events(partition_run_id=":partition_run_id"),
  misfit=rules/partition.misfit(partition_run_id=":partition_run_id"))}}

-- name: applied(bounds, events, misfit)
WITH bounds AS (
  {{bounds}}
),
selected AS (
  {{events}}
),
fit AS (
  SELECT {{rules/common.misfit_of_run(dag_run_id=":dag_run_id", misfit)}} AS misfit
),
printed_bounds AS (
  SELECT
    {{scans.iso_text(time="NULLIF(lower_bound, {{scans.beginning_of_time()}})")}} AS later_than,
    {{scans.iso_text(time="NULLIF(upper_bound, {{scans.end_of_time()}})")}} AS no_later_than
  FROM bounds
)

-- name: dag_id()
{{rules/common.dag_of_run(dag_run_id=":dag_run_id")}}

-- name: run_after()
{{rules/common.run_after_of_run(dag_run_id=":dag_run_id")}}

-- name: lower_bound()
(SELECT lower_bound FROM bounds)

-- name: upper_bound()
(SELECT upper_bound FROM bounds)
