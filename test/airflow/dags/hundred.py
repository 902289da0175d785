"""A hundred consumers of one asset, and a Dag that has nothing to do with them."""

from airflow.sdk import DAG, Asset

orders = Asset(name="orders", uri="test://assets/orders")

for number in range(100):
    with DAG(f"consumer_{number:02}", schedule=[orders]):
        pass

with DAG("other", schedule=None):
    pass
