"""One consumer, whose task the scheduler finishes without a worker."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset

with DAG("consumer", schedule=[Asset("orders")]):
    EmptyOperator(task_id="nothing")
