"""In the scheduler: a callback request is written without its run's events, and the database puts them in."""

from airflow_asset_link.compat.feature import MODELS_OF_AN_EVENT, Feature, Internals

_LOADING_FOR_CALLBACKS = """_eager_load_dag_run_for_validation _find_task_instances_without_heartbeats
    _process_executor_events _purge_task_instances_without_heartbeats _schedule_dag_run
    process_executor_events"""

CALLBACKS = Feature(
    "callbacks",
    attach=f"{__name__}.hooking:attach",
    instead="Airflow loads a run's events for each callback, and whenever one of its tasks reports",
    relies_on=(
        MODELS_OF_AN_EVENT,
        Internals("callbacks.callback_requests", "DagRunContext to_json"),
        Internals("jobs.scheduler_job_runner", _LOADING_FOR_CALLBACKS),
        Internals("models.callback", "DagProcessorCallback"),
        Internals("models.db_callback_request", "DbCallbackRequest"),
    ),
)
