"""Many producers, and consumers that they all share. The scheduler ends a consumer's task by itself."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias

a, b, c = (Asset(name) for name in "abc")
feed = AssetAlias("feed")

with DAG("producers", schedule=None):
    for number in range(300):
        EmptyOperator(task_id=f"task_{number:03}", outlets=[a, b, c, feed])

for number in range(6):
    with DAG(f"consumer_{number}", schedule=a | b | c):
        EmptyOperator(task_id="work")

with DAG("aliased", schedule=[feed]):
    EmptyOperator(task_id="work")
