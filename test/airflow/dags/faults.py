"""One Dag for each way in which Airflow 3.1 loses events, and healthy Dags beside them."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias

names = ["burst", "late", "referenced", "steady", "left", "right", "aliased"]
assets = {name: Asset(name=name, uri=f"test://assets/{name}") for name in names}
alias = AssetAlias("alias")

with DAG("producer", schedule=None):
    EmptyOperator(task_id="emit", outlets=[*assets.values(), alias])

schedules = {
    "burst": assets["burst"],
    "late_commit": assets["late"],
    "by_reference": Asset.ref(name="referenced"),
    "healthy_direct": assets["steady"],
    "healthy_both": assets["left"] & assets["right"],
    "healthy_alias": alias,
}
for dag_id, schedule in schedules.items():
    with DAG(dag_id, schedule=schedule):
        pass
