"""A Dag, with assets of its own, for each case in reports.test.ts."""

import airflow
from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias

names = [
    "cleaned",
    "deleted",
    "cleared",
    "left",
    "right",
    "new",
    "hours",
    "shared",
    "aliased",
    "named",
    "late",
    "twin",
]
assets = {name: Asset(name=name, uri=f"test://assets/{name}") for name in names}
feed = AssetAlias("feed")

for dag_id in ("producer", "rival"):
    with DAG(dag_id, schedule=None):
        EmptyOperator(task_id="emit", outlets=[*assets.values(), feed])

schedules = {
    **{name: [assets[name]] for name in ("cleaned", "deleted", "cleared", "new", "shared", "late")},
    "both": assets["left"] & assets["right"],
    "twin": [Asset(name="twin", uri="test://elsewhere/twin")],
    "shared_by_name": Asset.ref(name="shared"),
    "aliased": [feed],
    "named": Asset.ref(name="named"),
}
if airflow.__version__ >= "3.3":
    days = sdk.RollupMapper(upstream_mapper=sdk.StartOfDayMapper(), window=sdk.DayWindow())
    schedules["daily"] = sdk.PartitionedAssetTimetable(assets=assets["hours"], default_partition_mapper=days)

for dag_id, schedule in schedules.items():
    with DAG(dag_id, schedule=schedule, is_paused_upon_creation=dag_id == "new"):
        EmptyOperator(task_id="work")
