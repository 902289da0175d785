"""Where Airflow must have a run's events, they come in batches. Where nothing will read them, they do not come."""

from airflow_asset_link.compat.feature import Feature, Internals

_LOADING_FOR_CALLBACKS = """_eager_load_dag_run_for_validation _find_task_instances_without_heartbeats
    _process_executor_events _purge_task_instances_without_heartbeats _schedule_dag_run
    process_executor_events"""

# Batches only fill in what Airflow is about to load, so they rely on none of its functions.
CALLBACKS = Feature("callbacks", f"{__name__}.event_batches:in_scheduler", "Airflow queries for each event")
REST_API = Feature("rest_api", f"{__name__}.event_batches:in_api_server", "Airflow queries for each event")
WITHHOLDING = Feature(
    "withholding",
    attach=f"{__name__}.withholding:attach",
    instead="Airflow loads a run's events whenever one of its tasks reports",
    relies_on=(
        Internals("api_fastapi.execution_api.datamodels.taskinstance", "safe_extract_from_orm"),
        Internals("jobs.scheduler_job_runner", _LOADING_FOR_CALLBACKS),
    ),
)
