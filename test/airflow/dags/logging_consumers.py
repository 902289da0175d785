"""Consumers whose task writes down what it got. It fails while the file `broken` is there, and waits while `hold` is."""

import os
import time
from pathlib import Path

import airflow
from airflow import sdk
from airflow.sdk import DAG, Asset, task

home, orders = Path(os.environ["AIRFLOW_HOME"]), Asset("orders")
schedules = {"batched": [orders]}
if airflow.__version__ >= "3.4":
    schedules["unbatched"] = sdk.AssetTriggeredTimetable(assets=orders, batch_asset_events=False)

for dag_id, schedule in schedules.items():
    with DAG(dag_id, schedule=schedule, max_active_runs=1):

        @task
        def process(*, dag: DAG, triggering_asset_events: dict) -> None:
            with (home / f"{dag.dag_id}.log").open("a") as log:
                log.writelines(f"{event.extra['label']}\n" for event in triggering_asset_events[orders])
            while (home / "hold").exists():
                time.sleep(0.1)
            if (home / "broken").exists():
                raise RuntimeError("failing on purpose")

        process()
