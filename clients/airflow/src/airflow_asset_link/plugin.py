"""The entry point. Every Airflow process imports this module, so it imports only Airflow's public names."""

import logging
import sys
from typing import Any

from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin

from airflow_asset_link.options import is_off

log = logging.getLogger(__name__)


@hookimpl  # type: ignore[untyped-decorator]
def on_starting(component: object) -> None:
    # A job does not know its kind yet, but a scheduler has imported its runner by now.
    runner_class: Any = getattr(
        sys.modules.get("airflow.jobs.scheduler_job_runner"), "SchedulerJobRunner", None
    )
    if runner_class is None or hasattr(runner_class, "_asset_link"):
        return
    runner_class._asset_link = True
    if is_off():
        log.info("Off, as [asset_link] mode asks; Airflow links events itself")
        return
    from airflow_asset_link import batching, linking
    from airflow_asset_link.compat import startup

    startup.in_scheduler(runner_class, linking.LINKING, batching.CALLBACKS, batching.WITHHOLDING)


def api_server_middleware(app: Any) -> Any:
    if is_off():
        return app
    from airflow_asset_link import batching, task_start
    from airflow_asset_link.compat import startup

    return startup.in_api_server(app, task_start.TASK_START, batching.REST_API)


class AssetLinkPlugin(AirflowPlugin):  # type: ignore[misc]
    name = "asset_link"
    listeners = (sys.modules[__name__],)
    fastapi_root_middlewares = ({"name": "asset_link", "middleware": api_server_middleware},)
