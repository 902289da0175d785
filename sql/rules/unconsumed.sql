-- The opt-in rule for Airflow 3.0 to 3.3: every route counts, and an event goes to one run only.

-- name: bounds(dag_id, run_after, catchup, lookback_seconds, recorded_since)
-- Events are later than lower_bound, and no later than upper_bound.
SELECT
  CASE
    WHEN NOT {{catchup}} AND schedule_made > earliest THEN (
      SELECT CASE WHEN MIN(since) > earliest THEN MIN(since) ELSE earliest END
      FROM (
        {{signs_of_subscription(dag_id, schedule_made="known.schedule_made", recorded_since)}}
      ) AS signs
    )
    ELSE earliest
  END AS lower_bound,
  -- Whatever is visible is taken, so nothing is left behind when the caller clears the queue.
  {{scans.end_of_time()}} AS upper_bound
FROM (
  SELECT
    (
      -- MAX skips NULL on every engine, which GREATEST does not.
      SELECT MAX(bound)
      FROM (
        SELECT {{lookback_start(dag_id, run_after, lookback_seconds)}} AS bound
        UNION ALL
        SELECT {{scans.beginning_of_time()}}
      ) AS candidates
    ) AS earliest,
    (
      SELECT MIN(created_at)
      FROM (
        {{rules/common.schedule_rows(which_dags="dag_id = {{dag_id}}")}}
      ) AS reference
    ) AS schedule_made
  LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
) AS known

-- name: signs_of_subscription(dag_id, schedule_made, recorded_since)
-- Times at which the Dag was already scheduled on assets. Its schedule rows alone would not do:
-- Airflow deletes them while the Dag's file is broken or missing, and makes them anew.
SELECT {{schedule_made}} AS since
UNION ALL
SELECT {{recorded_since}}
UNION ALL
SELECT MIN(CASE WHEN run_type = 'asset_triggered' THEN run_after END) FROM dag_run WHERE dag_id = {{dag_id}}
UNION ALL
SELECT {{scans.just_before(time=event_that_queued(queue_row="queued"))}}
FROM asset_dag_run_queue AS queued
WHERE queued.target_dag_id = {{dag_id}} AND queued.created_at < {{schedule_made}}

-- name: event_that_queued(queue_row)
-- Its timestamp. Airflow writes an event, and then its queue row.
(SELECT MAX(timestamp) FROM asset_event WHERE asset_id = {{queue_row}}.asset_id AND timestamp <= {{queue_row}}.created_at)

-- name: lookback_start(dag_id, run_after, lookback_seconds)
-- NULL if there is no previous run.
{{scans.seconds_before(time=scans.previous_run(dag_id, run_after), seconds=lookback_seconds)}}

-- name: assets(dag_id)
-- The assets in the Dag's schedule, and those that it refers to by name or URI.
SELECT DISTINCT asset_id
FROM (
  {{rules/common.asset_subscriptions(which_dags="dag_id = {{dag_id}}")}}
) AS subscription

-- name: events(dag_id, assets, lower_bound, upper_bound, spared)
{{events_unless(
  visible=rules/common.scheduled_events(dag_id, assets, lower_bound, upper_bound), spared,
  is_consumed=plans/consumed_among.is_consumed(dag_id, event_id="visible.id", ids=scans.again(
    cte="SELECT id FROM visible", most_of_it=direct_events(dag_id, lower_bound, upper_bound))))}}

-- name: direct_events(dag_id, lower_bound, upper_bound)
{{scans.asset_events(assets=rules/common.direct_assets(dag_id), lower_bound, upper_bound)}}

-- name: events_unless(visible, spared, is_consumed)
-- Those of `visible` that no run of the Dag has, less those that the query `spared` takes from the record.
WITH visible AS (
  {{visible}}
)
SELECT visible.id, visible.timestamp
FROM visible
WHERE NOT {{is_consumed}}
  AND NOT {{scans.is_in(value="visible.id", set=spared)}}

-- name: spared(dag_id, lower_bound)
{{rules/record.spared(dag_id, since=lower_bound, until=scans.end_of_time())}}

-- name: has_reference(dag_id)
(
  EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = {{dag_id}})
  OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = {{dag_id}})
)

-- name: passes_teams(dag_id, event_id, is_allowed)
-- Where Airflow has a team filter, its window takes direct and alias events whatever their team.
-- References are what this rule adds, so those must be known to have passed the filter.
(
  {{is_allowed}}
  OR (SELECT asset_id FROM asset_event WHERE id = {{event_id}}) IN ({{rules/common.direct_assets(dag_id)}})
  OR EXISTS (
    SELECT 1
    FROM dag_schedule_asset_alias_reference AS by_alias
    JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = by_alias.alias_id
    WHERE by_alias.dag_id = {{dag_id}} AND emitted.event_id = {{event_id}}
  )
)

-- name: allowed_by_reference(dag_id, lower_bound, upper_bound)
-- Ids of the referenced assets' events that the teams let through. It is a statement of its own,
-- since the one that links must prepare where the teams' tables are missing.
SELECT referenced.id
FROM (
  {{scans.asset_events(assets="{{assets(dag_id)}} WHERE route = 'reference'", lower_bound, upper_bound)}}
) AS referenced
WHERE {{rules/teams.allowed(dag_id, event_id="referenced.id")}}

-- name: events_within_teams(dag_id, assets, lower_bound, upper_bound, spared, is_allowed)
{{within_teams(dag_id, events=events(dag_id, assets, lower_bound, upper_bound, spared), is_allowed)}}

-- name: within_teams(dag_id, events, is_allowed)
-- `is_allowed` is a condition on `offered.id`.
SELECT offered.id, offered.timestamp
FROM (
  {{events}}
) AS offered
WHERE {{passes_teams(dag_id, event_id="offered.id", is_allowed)}}

-- name: misfit()
-- Why the dag_run row `run` cannot take this rule, or NULL.
COALESCE(
  {{rules/window.misfit()}},
  {{rules/common.started_empty()}}
)

-- name: require_schema()
{{rules/window.require_schema(rule="unconsumed")}}

-- name: rights()
{{rules/common.schedule_rights()}}
UNION SELECT 'SELECT', 'dag'
UNION SELECT 'UPDATE', 'dag'
UNION SELECT 'SELECT', 'asset'
UNION SELECT 'SELECT', 'dag_schedule_asset_name_reference'
UNION SELECT 'SELECT', 'dag_schedule_asset_uri_reference'
