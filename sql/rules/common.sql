-- What more than one rule says. How the rows are found is in sql/plans and each engine's scans.sql.

-- name: direct_assets(dag_id)
-- Those that Airflow's own rules take the Dag to be scheduled on.
SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = {{dag_id}}

-- name: has_none(kind)
-- Of a row of `dag`: whether its condition has no asset, alias, asset_ref.name or asset_ref.uri, as `kind` says.
-- Airflow may keep the schedule rows of a kind after the Dag has dropped its last one, but the condition is right.
NOT {{spelling.has_member(json="asset_expression", path=kind)}}

-- name: keeps(dag_id, kind)
-- Whether the Dag's schedule rows of that kind count. Where it can, `dag_id` is a constant, so that this is asked once.
((SELECT {{has_none(kind)}} FROM dag AS defined WHERE defined.dag_id = {{dag_id}}) IS NOT TRUE)

-- name: keeps_kind(dag_id, column)
-- The same, for the kind that a column names.
CASE {{column}}
  WHEN 'asset' THEN {{keeps(dag_id, kind="asset")}}
  WHEN 'alias' THEN {{keeps(dag_id, kind="alias")}}
  WHEN 'name' THEN {{keeps(dag_id, kind="asset_ref.name")}}
  WHEN 'uri' THEN {{keeps(dag_id, kind="asset_ref.uri")}}
  ELSE TRUE
END

-- name: asset_subscriptions(which_dags)
-- Each way that a Dag subscribes to an asset, and since when. `which_dags` is a condition on dag_id.
{{asset_subscriptions_of(which_dags, dag_id="scheduled.dag_id")}}

-- name: asset_subscriptions_of(which_dags, dag_id)
SELECT dag_id, asset_id, 'direct' AS route, created_at
FROM dag_schedule_asset_reference AS scheduled
WHERE {{which_dags}} AND {{keeps(dag_id, kind="asset")}}
UNION ALL
SELECT dag_id, asset.id, 'reference', scheduled.created_at
FROM dag_schedule_asset_name_reference AS scheduled
JOIN asset ON asset.name = scheduled.name
WHERE {{which_dags}} AND {{keeps(dag_id, kind="asset_ref.name")}}
UNION ALL
SELECT dag_id, asset.id, 'reference', scheduled.created_at
FROM dag_schedule_asset_uri_reference AS scheduled
JOIN asset ON asset.uri = scheduled.uri
WHERE {{which_dags}} AND {{keeps(dag_id, kind="asset_ref.uri")}}

-- name: alias_subscriptions(which_dags)
SELECT dag_id, alias_id, created_at
FROM dag_schedule_asset_alias_reference AS scheduled
WHERE {{which_dags}} AND {{keeps(dag_id="scheduled.dag_id", kind="alias")}}

-- name: assets(dag_id)
-- The assets in the Dag's schedule, and those that it refers to by name or URI.
SELECT DISTINCT asset_id
FROM (
  {{asset_subscriptions_of(which_dags="dag_id = {{dag_id}}", dag_id)}}
) AS subscription

-- name: has_its_asset()
-- Of the event `e`. No task can start with one whose asset is gone, and a queue row needs one.
(SELECT 1 FROM asset WHERE id = e.asset_id) = 1

-- name: event_that_queued(queue_row)
-- Its timestamp. Airflow writes an event, and then its queue row.
(SELECT MAX(timestamp) FROM asset_event WHERE asset_id = {{queue_row}}.asset_id AND timestamp <= {{queue_row}}.created_at)

-- name: allowing_for_skew(time)
-- The latest timestamp that a producer whose clock is ahead may have given by then.
{{times.seconds_before(time, seconds="(-60)")}}

-- name: schedule_rows(which_dags)
-- With any that Airflow has left behind.
SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE {{which_dags}}
UNION ALL
SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE {{which_dags}}
UNION ALL
SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE {{which_dags}}
UNION ALL
SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE {{which_dags}}

-- name: scheduled_events(dag_id, assets, lower_bound, upper_bound)
-- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
-- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
{{scans.asset_events(assets, lower_bound, upper_bound)}}
UNION ALL
SELECT e.id, e.timestamp
FROM {{scans.events_of(ids=scans.alias_events(dag_id, span=plans/alias_span.ids(dag_id, lower_bound, upper_bound)))}}
WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}
  AND e.asset_id NOT IN (
    {{assets}}
  )

-- name: highest_id()
-- Stands for "no limit".
9223372036854775807

-- name: dag_of_run(dag_run_id)
(SELECT dag_id FROM dag_run WHERE id = {{dag_run_id}})

-- name: in_run(dag_id, event_id, that)
-- Whether a run of the Dag has the event. `that` is a condition on the run `holder`.
((SELECT 1 {{links_of_event(dag_id, event_id, that)}} LIMIT 1) IS NOT NULL)

-- name: in_unfinished_run(dag_id, event_id)
{{in_run(dag_id, event_id, that="holder.state IN ('queued', 'running')")}}

-- name: links_of_event(dag_id, event_id, that)
FROM (SELECT 1 AS one) AS one
{{scans.join_links(event_id)}}
WHERE (SELECT holder.dag_id = {{dag_id}} AND {{that}} FROM dag_run AS holder WHERE holder.id = link.dag_run_id)

-- name: run_after_of_run(dag_run_id)
(SELECT run_after FROM dag_run WHERE id = {{dag_run_id}})

-- name: misfit_of_run(dag_run_id, misfit)
-- Asks a rule's `misfit` of one run. Where dag_run has no partition_key, the name resolves to the
-- outer NULL.
(
  SELECT (
    SELECT {{misfit}}
    FROM dag_run AS run
    WHERE run.id = {{dag_run_id}}
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
)

-- name: started_empty()
-- A rule with no lower bound of its own would give such a run the next run's events.
CASE
  WHEN run.start_date IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
  THEN 'the run started with no events, and would take those of the next run'
END

-- name: rights()
-- What a caller of any rule must be granted. UPDATE is only for row locks.
SELECT 'SELECT' AS privilege, 'dag_run' AS table_name
UNION SELECT 'UPDATE', 'dag_run'
UNION SELECT 'SELECT', 'asset_event'
UNION SELECT 'SELECT', 'dagrun_asset_event'
UNION SELECT 'INSERT', 'dagrun_asset_event'

-- name: schedule_rights()
-- What a rule that follows the Dag's schedule needs. The queue's columns say which release this is.
{{rights()}}
UNION SELECT 'SELECT', 'asset_dag_run_queue'
UNION SELECT 'SELECT', 'dag_schedule_asset_reference'
UNION SELECT 'SELECT', 'dag_schedule_asset_alias_reference'
UNION SELECT 'SELECT', 'asset_alias_asset_event'
