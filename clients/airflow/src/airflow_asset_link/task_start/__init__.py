"""In the API server: the database renders a run's events for each task that starts."""

from airflow_asset_link.compat.feature import Feature, Internals

_MODELS_OF_THE_ANSWER = """AssetAliasReferenceAssetEventDagRun AssetEventDagRunReference
    AssetReferenceAssetEventDagRun safe_extract_from_orm"""

TASK_START = Feature(
    "task_start",
    attach=f"{__name__}.middleware:attach",
    instead="Airflow loads a run's events at each task's start",
    relies_on=(
        Internals("api_fastapi.execution_api.datamodels.taskinstance", _MODELS_OF_THE_ANSWER),
        Internals("api_fastapi.execution_api.routes.task_instances", "ti_run"),
    ),
    gauge="api_server_active",
)
