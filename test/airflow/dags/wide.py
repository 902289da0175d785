"""One Dag on a thousand assets."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset

with DAG("wide", schedule=[Asset(f"table_{number}") for number in range(1000)]):
    EmptyOperator(task_id="work")
