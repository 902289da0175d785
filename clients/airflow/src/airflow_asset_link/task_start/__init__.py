"""In the API server: the database renders a run's events for each task that starts."""

from airflow_asset_link.compat.feature import MODELS_OF_AN_EVENT, Feature, Internals

TASK_START = Feature(
    "task_start",
    attach=f"{__name__}.answer:attach",
    instead="Airflow loads a run's events at each task's start",
    relies_on=(
        MODELS_OF_AN_EVENT,
        Internals("api_fastapi.execution_api.routes.task_instances", "ti_run"),
    ),
    gauge="api_server_active",
)
