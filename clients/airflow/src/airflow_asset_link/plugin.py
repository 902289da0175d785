"""The entry point. Every Airflow process imports this module, so it imports only Airflow's public names."""

import sys
from typing import Any, ClassVar

from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin

from airflow_asset_link.options import is_off


@hookimpl  # type: ignore[untyped-decorator]
def on_starting(component: object) -> None:
    """A task's process calls this too, but not with a job."""
    if (job_type := getattr(type(component), "job_type", None)) is not None:
        from airflow_asset_link import jobs

        jobs.attach_once_known(job_type)


def api_server_middleware(app: Any) -> Any:
    if is_off():
        return app
    from airflow_asset_link import listing, page, producing, task_start
    from airflow_asset_link.compat import startup

    features = (task_start.TASK_START, listing.INLET_EVENTS, listing.REST_API, producing.PRODUCING)
    return startup.in_api_server(app, *features, page.PAGE)


class AssetLinkPlugin(AirflowPlugin):  # type: ignore[misc]
    name = "asset_link"
    listeners = (sys.modules[__name__],)
    fastapi_root_middlewares = ({"name": "asset_link", "middleware": api_server_middleware},)
    # The page adds its tab once it has attached.
    external_views: ClassVar[list[dict[str, str]]] = []
