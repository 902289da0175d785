"""Consumers that run whenever any of four assets has news."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAny

for number in range(3):
    with DAG(f"consumer_{number}", schedule=AssetAny(*(Asset(f"asset_{n}") for n in range(4)))):
        EmptyOperator(task_id="nothing")
