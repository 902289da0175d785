"""The entry point. Every Airflow process imports this module, so it imports only Airflow's public names."""

import logging
import sys
from typing import Any, ClassVar

from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin

from airflow_asset_link.options import installs_on_start, is_off

log = logging.getLogger(__name__)


@hookimpl  # type: ignore[untyped-decorator]
def on_starting(component: object) -> None:
    if scheduler := _runner_to_attach_to("scheduler_job_runner", "SchedulerJobRunner"):
        from airflow_asset_link import batching, linking
        from airflow_asset_link.compat import startup

        if installs_on_start():
            from airflow_asset_link.db import on_start

            on_start.install()
        startup.in_scheduler(scheduler, linking.LINKING, batching.CALLBACKS, batching.WITHHOLDING)
    if processor := _runner_to_attach_to("dag_processor_job_runner", "DagProcessorJobRunner"):
        from airflow_asset_link import fetching
        from airflow_asset_link.compat import startup

        startup.in_dag_processor(processor, fetching.FETCHING)


def _runner_to_attach_to(module: str, name: str) -> Any:
    """A job does not know its kind yet, but its process has imported its runner by now. Each is given once."""
    runner_class: Any = getattr(sys.modules.get(f"airflow.jobs.{module}"), name, None)
    if runner_class is None or hasattr(runner_class, "_asset_link"):
        return None
    runner_class._asset_link = True
    if is_off():
        log.info("Off, as [asset_link] mode asks; Airflow links events itself")
        return None
    return runner_class


def api_server_middleware(app: Any) -> Any:
    if is_off():
        return app
    from airflow_asset_link import batching, page, producing, task_start
    from airflow_asset_link.compat import startup

    return startup.in_api_server(
        app, task_start.TASK_START, batching.REST_API, producing.PRODUCING, page.PAGE
    )


class AssetLinkPlugin(AirflowPlugin):  # type: ignore[misc]
    name = "asset_link"
    listeners = (sys.modules[__name__],)
    fastapi_root_middlewares = ({"name": "asset_link", "middleware": api_server_middleware},)
    # The page adds its tab once it has attached.
    external_views: ClassVar[list[dict[str, str]]] = []
