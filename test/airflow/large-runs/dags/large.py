"""Consumers of a burst. Tasks and callbacks write down how many distinct events they saw, and their peak memory."""

import os
import resource
from datetime import timedelta
from pathlib import Path

from airflow.sdk import DAG, Asset, task


def write_down(name: str, context: dict) -> None:
    events = [event for each in context["triggering_asset_events"].values() for event in each]
    seen = {event.timestamp for event in events if event.extra}
    home = Path(os.environ["AIRFLOW_HOME"])
    (home / f"{name}.seen.mb").write_text(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024))
    (home / f"{name}.seen").write_text(str(len(seen)))


def callback(context: dict) -> None:
    write_down("callback", context)


@task
def read(number: int = 0, **context: object) -> None:
    write_down(context["ti"].task_id, context)


with DAG("journey", schedule=[Asset("burst")], on_success_callback=callback):
    for name in ("first", "second", "third"):
        read.override(task_id=name)()

with DAG("quiet", schedule=None, dagrun_timeout=timedelta(hours=1)):
    read()

with DAG("watched", schedule=None, dagrun_timeout=timedelta(hours=1), on_failure_callback=callback):
    read.override(on_failure_callback=callback)()

with DAG("mapped", schedule=None, default_args={"on_retry_callback": callback, "retries": 1}):
    read.expand(number=[1])

with DAG("mailed", schedule=None):
    read.override(email="owner@example.com")()

with DAG("lone", schedule=[Asset("burst")]):
    read()
