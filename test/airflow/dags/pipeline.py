"""A producer, and consumers that write down which events they were shown."""

import json
import os
from pathlib import Path

from airflow.sdk import DAG, Asset, AssetAlias, task

orders, refunds, feed = Asset("orders"), Asset("refunds"), AssetAlias("feed")


def write_down(name: str, triggering_asset_events: dict) -> None:
    seen = {
        key.name: [
            [event.asset.name, event.extra, event.source_task_id, [a.name for a in event.source_aliases]]
            for event in events
        ]
        for key, events in triggering_asset_events.items()
    }
    Path(os.environ["AIRFLOW_HOME"], f"{name}.json").write_text(json.dumps(seen))


def on_failure(context: dict) -> None:
    write_down("callback", context["triggering_asset_events"])


with DAG("producer", schedule=None):

    @task(outlets=[orders, feed])
    def emit(*, outlet_events: dict) -> None:
        outlet_events[orders].extra = {"label": "direct"}
        outlet_events[feed].add(refunds, extra={"label": "aliased"})

    emit()


with DAG("consumer", schedule=orders & feed):

    @task(on_failure_callback=on_failure, inlets=[refunds])
    def read_and_fail(*, triggering_asset_events: dict) -> None:
        write_down("task", triggering_asset_events)
        raise RuntimeError("failing on purpose")

    read_and_fail()


with DAG("bulk_consumer", schedule=[Asset("bulk")]):

    @task
    def do_nothing() -> None:
        pass

    do_nothing()
