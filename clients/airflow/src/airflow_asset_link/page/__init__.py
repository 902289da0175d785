"""In the API server: an HTTP API for a Dag's events, and from Airflow 3.1 a tab that uses it."""

from airflow_asset_link.compat.feature import Feature, Internals

PAGE = Feature(
    "page",
    attach=f"{__name__}.app:attach",
    instead="Dags have no tab and no HTTP API for their asset events",
    # They show no more than these would. A release that hides more must be read first.
    relies_on=(
        Internals("api_fastapi.core_api.security", "requires_access_dag requires_access_asset"),
        Internals("api_fastapi.core_api.routes.public.assets", "get_asset_events"),
    ),
)
