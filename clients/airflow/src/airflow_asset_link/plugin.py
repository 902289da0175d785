"""The entry point. Every Airflow process imports this module, so it stays light."""

import sys
from typing import Any

from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin


@hookimpl  # type: ignore[untyped-decorator]
def on_starting(component: object) -> None:
    # A job does not know its kind yet, but a scheduler has imported its runner by now.
    if runner_module := sys.modules.get("airflow.jobs.scheduler_job_runner"):
        from airflow_asset_link.scheduler import attach

        attach(runner_module.SchedulerJobRunner)


def api_server_middleware(app: Any) -> Any:
    from airflow_asset_link.api_server.middleware import attach

    return attach(app)


class AssetLinkPlugin(AirflowPlugin):  # type: ignore[misc]
    name = "asset_link"
    listeners = (sys.modules[__name__],)
    fastapi_root_middlewares = ({"name": "asset_link", "middleware": api_server_middleware},)
