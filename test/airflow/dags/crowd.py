"""Five hundred consumers of one asset, and a Dag that is due every two seconds."""

from datetime import datetime, timedelta, timezone

from airflow.sdk import DAG, Asset

for number in range(500):
    with DAG(f"consumer_{number}", schedule=[Asset("orders")]):
        pass

with DAG("timed", schedule=timedelta(seconds=2), start_date=datetime(2020, 1, 1, tzinfo=timezone.utc)):
    pass
