"""Consumers of a burst. Tasks and callbacks write down which events they saw, and their peak memory."""

import json
import os
import resource
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias, task


def write_down(name: str, context: dict) -> None:
    events = [event for each in context["triggering_asset_events"].values() for event in each]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    note = {
        "reader": name,
        "mb": megabytes,
        "events": [str(event.timestamp) for event in events if event.extra],
    }
    draft = Path(os.environ["AIRFLOW_HOME"], "notes", f"{name}-{uuid4().hex}")
    draft.parent.mkdir(exist_ok=True)
    draft.write_text(json.dumps(note))
    draft.rename(draft.with_suffix(".json"))


def callback(context: dict) -> None:
    write_down("callback", context)


@task
def read(number: int = 0, **context: object) -> None:
    write_down(context["ti"].task_id, context)


class Nothing(EmptyOperator):
    """The scheduler ends it by itself, so that 3,000 of them need no worker."""

    def __init__(self, event: str, **settings: object) -> None:
        super().__init__(**settings)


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

with DAG("lone", schedule=[Asset("burst")], on_success_callback=callback):
    read()

with DAG("serial", schedule=[Asset("burst")], on_success_callback=callback, max_active_runs=1):
    read()

with DAG("both", schedule=Asset("burst") & Asset("gate"), on_success_callback=callback):
    read()

with DAG("mapping", schedule=[Asset("burst")], on_success_callback=callback):

    @task
    def list_events(triggering_asset_events: dict) -> list[str]:
        return [str(event.timestamp) for each in triggering_asset_events.values() for event in each]

    Nothing.partial(task_id="each").expand(event=list_events())

with DAG("producer", schedule=None):
    read.override(outlets=[AssetAlias("feed")])()
