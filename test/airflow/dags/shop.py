"""A healthy Dag, one that waits, one that fails, some with rarer schedules, and their producers."""

import airflow
from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset
from airflow.timetables.assets import AssetOrTimeSchedule
from airflow.timetables.trigger import CronTriggerTimetable

orders, refunds, pa, pb = (Asset(name, f"test://assets/{name}") for name in ("orders", "refunds", "pa", "pb"))
clicks = Asset(
    "s3://analytics-production-eu-central-1/landing/web/clickstream/version=2/region=emea/clicks.parquet",
    "test://assets/clicks",
)

for dag_id in ("producer", "old_producer"):
    with DAG(dag_id, schedule=None):
        EmptyOperator(task_id="emit", outlets=[orders, refunds, clicks, pa, pb])

leap_days = CronTriggerTimetable("0 0 29 2 *", timezone="UTC")
schedules = {
    "load_orders": [orders],
    "daily_report": orders & refunds,
    "invoices": [orders],
    "sessions": AssetOrTimeSchedule(timetable=leap_days, assets=clicks),
}
if airflow.__version__ >= "3.2":
    schedules["by_day"] = sdk.PartitionedAssetTimetable(assets=pa & pb)

for dag_id, schedule in schedules.items():
    with DAG(dag_id, schedule=schedule, max_active_runs=1):
        EmptyOperator(task_id="work")
