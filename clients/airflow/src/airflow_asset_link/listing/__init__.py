"""In the API server: the database renders the long lists of events that tasks and users ask for."""

from airflow_asset_link.compat.feature import Feature, Internals

_MODELS = "AssetEventCollectionResponse AssetEventResponse AssetEventsResponse DagRunAssetReference"

INLET_EVENTS = Feature(
    "inlet_events",
    attach=f"{__name__}.inlet_events:attach",
    instead="Airflow loads an asset's events whenever a task reads inlet_events",
    relies_on=(
        Internals("api_fastapi.execution_api.datamodels.asset_event", _MODELS),
        Internals("api_fastapi.execution_api.routes.asset_events", "_get_asset_events_through_sql_clauses"),
    ),
)
REST_API = Feature(
    "rest_api",
    attach=f"{__name__}.rest_api:attach",
    instead="Airflow loads a run's events to list them, and to delete the run",
    relies_on=(
        Internals("api_fastapi.common.db.assets", "resolve_triggering_event_refs"),
        Internals("api_fastapi.core_api.datamodels.assets", _MODELS, prefix="the REST API's "),
        Internals("api_fastapi.core_api.routes.public.dag_run", "get_upstream_asset_events"),
        Internals("api_fastapi.core_api.services.public.assets", "serialize_asset_events"),
    ),
)
