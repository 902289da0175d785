"""Every kind of asset schedule that the release offers, each with catchup on and off."""

from datetime import datetime, timezone

from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias

a, b, c, d = (Asset(name=name, uri=f"test://assets/{name}") for name in "abcd")
x, y = AssetAlias("x"), AssetAlias("y")

with DAG("producer", schedule=None):
    EmptyOperator(task_id="emit", outlets=[a, b, c, d, x, y])

schedules = {
    "sales": a,
    "Sales": b | y,
    "either": a | b,
    "both": a & b,
    "alias": x,
    "mixed": a | x | y,
    "by_name": Asset.ref(name=c.name),
    "by_uri": a | Asset.ref(uri=d.uri),
}
if hasattr(sdk, "PartitionedAssetTimetable"):
    schedules["partitioned_either"] = sdk.PartitionedAssetTimetable(assets=a | b)
    schedules["partitioned_both"] = sdk.PartitionedAssetTimetable(assets=a & b)
if hasattr(sdk, "AssetAndTimeSchedule"):
    hourly = sdk.CronTriggerTimetable("0 * * * *", timezone="UTC")
    schedules["gated_mixed"] = sdk.AssetAndTimeSchedule(timetable=hourly, assets=a | x)
    schedules["gated_both"] = sdk.AssetAndTimeSchedule(timetable=hourly, assets=a & b)

for name, schedule in schedules.items():
    for dag_id, catchup in ((name, False), (f"{name}_catchup", True)):
        with DAG(
            dag_id, schedule=schedule, catchup=catchup, start_date=datetime(2025, 1, 1, tzinfo=timezone.utc)
        ):
            pass
