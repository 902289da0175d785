"""An Airflow plugin that makes the process claim a release that does not exist yet."""

import sys

import airflow
from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin


@hookimpl(tryfirst=True)
def on_starting(component: object) -> None:
    airflow.__version__ = "4.0.0"


class FutureRelease(AirflowPlugin):
    name = "future_release"
    listeners = (sys.modules[__name__],)
