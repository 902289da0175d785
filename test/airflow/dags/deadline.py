"""A consumer that is due an hour after the first event. It needs instruments/first_event.py."""

from datetime import timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AsyncCallback, DeadlineAlert
from first_event import FirstEvent

alert = DeadlineAlert(FirstEvent(), timedelta(hours=1), AsyncCallback("asyncio.sleep"))

with DAG("punctual", schedule=[Asset("orders")], deadline=alert):
    EmptyOperator(task_id="nothing")
