"""Consumers of one asset or one alias, of each kind. The plainest kind is the most numerous."""

import os
from datetime import datetime, timedelta, timezone
from itertools import product

import airflow
from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator

sources = {"direct": sdk.Asset("shared"), "alias": sdk.AssetAlias("feed")}
groupings = ["batched", "unbatched"] if airflow.__version__ >= "3.4" else ["batched"]
plainest, others = int(os.environ["FLEET_SIZE"]), int(os.environ["FLEET_OTHERS"])

with sdk.DAG("producer", schedule=None):
    EmptyOperator(task_id="emit", outlets=[*sources.values(), sdk.Asset("unrelated")])

for route, catchup, grouping in product(sources, ["plain", "catchup"], groupings):
    kind = f"{route}_{catchup}_{grouping}"
    schedule = [sources[route]]
    if grouping == "unbatched":
        schedule = sdk.AssetTriggeredTimetable(assets=sources[route], batch_asset_events=False)
    for number in range(1, 1 + (plainest if kind == "direct_plain_batched" else others)):
        start = datetime(2020, 1, 1, tzinfo=timezone.utc)
        with sdk.DAG(f"{kind}_{number}", schedule=schedule, catchup=catchup == "catchup", start_date=start):
            EmptyOperator(task_id="nothing")

if airflow.__version__ >= "3.4":
    daily = sdk.DeltaDataIntervalTimetable(timedelta(days=1))
    for number in range(1, 1 + others):
        for kind, schedule in {
            "gated": sdk.AssetAndTimeSchedule(timetable=daily, assets=sources["direct"]),
            "partitioned": sdk.PartitionedAssetTimetable(assets=sdk.Asset("keyed")),
        }.items():
            with sdk.DAG(f"{kind}_plain_batched_{number}", schedule=schedule, start_date=start):
                EmptyOperator(task_id="nothing")
