"""In the API server, from Airflow 3.1: a tab on each Dag's page that says what has become of its events."""

from airflow_asset_link.compat.feature import Feature, Internals

PAGE = Feature(
    "page",
    attach=f"{__name__}.routes:attach",
    instead="Dags have no tab for their asset events",
    # The tab shows no more than these would. A release that hides more must be read first.
    relies_on=(
        Internals("api_fastapi.core_api.security", "requires_access_dag requires_access_asset"),
        Internals("api_fastapi.core_api.routes.public.assets", "get_asset_events"),
    ),
)
