"""A Dag for each kind of schedule, over three assets."""

import airflow
from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias

a, b, c = (Asset(name=name, uri=f"test://assets/{name}") for name in "abc")
feed = AssetAlias("feed")

with DAG("producer", schedule=None):
    EmptyOperator(task_id="emit", outlets=[a, b, c, feed])

schedules = {
    "single": sdk.AssetTriggeredTimetable(assets=a, batch_asset_events=False)
    if airflow.__version__ >= "3.4"
    else [a],
    "capped": [b],
    "either": a | c,
    "both": a & b,
    "aliased": [feed],
    "referenced": Asset.ref(name="c"),
}
for dag_id, schedule in schedules.items():
    with DAG(dag_id, schedule=schedule, max_active_runs=1 if dag_id == "capped" else 16):
        EmptyOperator(task_id="work")
