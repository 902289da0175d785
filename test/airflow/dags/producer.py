"""Keeps three assets and an alias known, whatever becomes of their consumers."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias

with DAG("producer", schedule=None):
    assets = [Asset(name=name, uri=f"test://assets/{name}") for name in "abc"]
    EmptyOperator(task_id="emit", outlets=[*assets, AssetAlias("feed")])
