"""More consumers of one asset than a step has places, and Dags that have nothing to do with them."""

from datetime import datetime, timedelta, timezone

from airflow.sdk import DAG, Asset

orders, refunds, news = (
    Asset(name=name, uri=f"test://assets/{name}") for name in ("orders", "refunds", "news")
)

# In every index, the rows of `before` and `later` lie next to a consumer's.
schedules = {f"consumer_{number:02}": [orders] for number in range(12)}
schedules.update(before=[refunds], later=[refunds], reporter=[news], hourly=timedelta(hours=1))
for dag_id, schedule in schedules.items():
    with DAG(dag_id, schedule=schedule, start_date=datetime(2020, 1, 1, tzinfo=timezone.utc)):
        pass
