-- The window rule, Airflow 3.0 to 3.3: a run takes its Dag's events since the previous run. It is Airflow's own.

-- name: bounds(dag_id, run_after, include_backlog)
-- Events are later than lower_bound, and no later than upper_bound.
SELECT
  -- The first-run floor counts direct references only, and a previous run replaces it even when that run is the older of the two.
  COALESCE(
    {{scans.previous_run(dag_id, run_after)}},
    CASE WHEN NOT {{include_backlog}} THEN
      (SELECT MIN(created_at) FROM dag_schedule_asset_reference WHERE dag_id = {{dag_id}})
    END,
    {{times.beginning_of_time()}}
  ) AS lower_bound,
  -- Airflow sets run_after to the end of the window.
  {{run_after}} AS upper_bound

-- name: events(dag_id, lower_bound, upper_bound)
-- The Dag's direct and alias events between the bounds. As in Airflow, name and URI references
-- play no part, and consumed events are not left out.
{{model/subscriptions.events_between(dag_id, assets=model/subscriptions.direct_assets(dag_id), lower_bound, upper_bound)}}

-- name: ignored_route(route, ignores_aliases)
-- The routes that trigger a run but that the window takes no event from.
CASE
  WHEN {{route}} = 'reference' THEN 'reference_ignored'
  WHEN {{route}} = 'alias' AND {{ignores_aliases}} THEN 'alias_ignored'
END
