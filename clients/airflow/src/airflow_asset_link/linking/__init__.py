"""In the scheduler: a routine links each new run's events, so that Airflow need not load them."""

from airflow_asset_link.compat.feature import EACH_EVENT_IS_QUEUED, Feature, Internals

_CREATING_RUNS = """_create_dagruns_for_dags _create_dag_runs_asset_triggered
    _create_dagruns_for_partitioned_asset_dags"""
_SERVING_THE_QUEUE = """_build_scheduled_asset_event_clause _collect_gated_asset_events _create_dag_runs
    _delete_consumed_asset_records _get_current_dag _is_asset_condition_met _lock_queued_asset_records
    _queue_next_backlog_events _select_consumed_asset_events"""

LINKING = Feature(
    "linking",
    attach=f"{__name__}.step:attach",
    instead="Airflow links events itself",
    relies_on=(
        Internals("jobs.scheduler_job_runner", _CREATING_RUNS),
        Internals("models.dag", "dags_needing_dagruns"),
        Internals("jobs.scheduler_job_runner", _SERVING_THE_QUEUE, since=EACH_EVENT_IS_QUEUED),
        Internals("models.asset", "build_consumed_by_dag_clause", since=EACH_EVENT_IS_QUEUED),
        Internals("timetables.base", "group_asset_events", since=EACH_EVENT_IS_QUEUED),
    ),
    gauge="active",
)
