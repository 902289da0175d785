"""A healthy Dag, one that waits, one that fails, and their producer, which is not scheduled on assets."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset

orders, refunds = (Asset(name=name, uri=f"test://assets/{name}") for name in ("orders", "refunds"))

with DAG("producer", schedule=None):
    EmptyOperator(task_id="emit", outlets=[orders, refunds])

for dag_id, schedule in {
    "load_orders": [orders],
    "daily_report": orders & refunds,
    "invoices": [orders],
}.items():
    with DAG(dag_id, schedule=schedule):
        EmptyOperator(task_id="work")
