"""A Dag for each kind of schedule that the release has."""

from datetime import datetime, timedelta, timezone

import airflow
from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias
from airflow.timetables.interval import DeltaDataIntervalTimetable

DAY = timedelta(days=1)
orders, refunds, hourly = Asset("orders"), Asset("refunds"), Asset("hourly")


def dag(dag_id: str, schedule: object, *, catchup: bool = False) -> None:
    with DAG(
        dag_id, schedule=schedule, catchup=catchup, start_date=datetime(2020, 1, 1, tzinfo=timezone.utc)
    ):
        EmptyOperator(task_id="first", on_failure_callback=print)
        EmptyOperator(task_id="second", on_failure_callback=print)


dag("direct", [orders])
dag("catching_up", [orders], catchup=True)
dag("both", orders & refunds)
dag("aliased", [AssetAlias("feed")])
dag("by_name", Asset.ref(name="orders"))
dag("daily", DeltaDataIntervalTimetable(DAY))

if airflow.__version__ >= "3.2":
    dag("partitioned", sdk.PartitionedAssetTimetable(assets=hourly))
if airflow.__version__ >= "3.4":
    dag("unbatched", sdk.AssetTriggeredTimetable(assets=orders, batch_asset_events=False))
    dag("gated", sdk.AssetAndTimeSchedule(timetable=sdk.DeltaDataIntervalTimetable(DAY), assets=orders))
