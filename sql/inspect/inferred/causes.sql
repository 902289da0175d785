-- Why an event was kept from a Dag, where the rows show it. The audit and explain both ask here.

-- name: allowed(dag_id, event_id)
/* if has_teams */ {{model/teams.allowed(dag_id, event_id)}} /* else has_teams */ TRUE /* end has_teams */

-- name: cause(route, is_partitioned, end_of_airflow_2, by_window)
-- Of the event `e` and the Dag `dags`, or NULL. `by_window` is whether Airflow's own window is what passed it over.
CASE
  WHEN {{allowed(dag_id="dags.dag_id", event_id="e.id")}} IS NOT TRUE THEN 'team'
  WHEN {{model/releases.of_event(column="partition_key")}} IS NOT NULL
    THEN CASE WHEN {{is_partitioned}} THEN 'unmapped_key' ELSE 'partition_key' END
  WHEN {{is_partitioned}} THEN 'no_partition_key'
  WHEN e.timestamp <= {{end_of_airflow_2}} THEN 'major_upgrade'
  WHEN :queue_names_events THEN CASE
    WHEN {{model/releases.is_from_before_3_4()}} THEN 'upgrade'
  END
  WHEN {{by_window}} THEN {{model/window.ignored_route(route, ignores_aliases=":ignores_aliases")}}
END

-- name: made_by_airflow_2(run_id)
-- The upgrade to 3.0 renames a run's type, but not the run.
SUBSTR({{run_id}}, 1, 19) = 'dataset_triggered__'

-- name: end_of_airflow_2()
-- An aggregate over a Dag's runs. The upgrade makes up their run_after, so it bounds no window.
MAX(CASE WHEN {{made_by_airflow_2(run_id="run_id")}} THEN
  CASE WHEN queued_at > run_after THEN queued_at ELSE run_after END
END)
