"""Consumers with and without a cap of their own, and Dags that cannot have one."""

from datetime import datetime, timedelta, timezone

import airflow
from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias
from airflow.timetables.assets import AssetOrTimeSchedule
from airflow.timetables.interval import DeltaDataIntervalTimetable

a, b, c, flood = (Asset(name=name, uri=f"test://assets/{name}") for name in ("a", "b", "c", "flood"))
DAY, START = timedelta(days=1), datetime(2020, 1, 1, tzinfo=timezone.utc)


def dag(dag_id: str, schedule: object, **settings: object) -> None:
    with DAG(dag_id, schedule=schedule, start_date=START, **settings):
        EmptyOperator(task_id="work", outlets=[AssetAlias("feed")] if schedule is None else [])


dag("producer", None)
dag("plain", [a])
dag("serial", [b], max_active_runs=1)
dag("either", a | c)
dag("aliased", [AssetAlias("feed")])
dag("catching_up", [c], catchup=True)
dag("both", a & b)
for dag_id, cap in {"tagged": 3, "lifted": 0, "mistyped": "many"}.items():
    dag(dag_id, [a], tags=[f"max_events_per_run:{cap}"])
for number in range(12):
    dag(f"flooded_{number}", [flood])
dag("or_daily", AssetOrTimeSchedule(timetable=DeltaDataIntervalTimetable(DAY), assets=c))
dag("daily", DeltaDataIntervalTimetable(DAY), catchup=True)

if airflow.__version__ >= "3.4":
    dag("gated", sdk.AssetAndTimeSchedule(timetable=sdk.DeltaDataIntervalTimetable(DAY), assets=a))
