"""Two consumers, whose tasks the scheduler finishes without a worker."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset

orders, refunds = Asset("orders"), Asset("refunds")

for dag_id, schedule in {"shop.report": orders & refunds, "daily": [Asset("sales")]}.items():
    with DAG(dag_id, schedule=schedule):
        EmptyOperator(task_id="nothing")
