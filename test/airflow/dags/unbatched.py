"""Consumers that get a run for each event, as on Airflow 3.4 they do by default."""

from datetime import datetime, timezone

from airflow.sdk import DAG, Asset, AssetAlias, AssetTriggeredTimetable

sources = {"one": Asset("asset_0"), "any": Asset("asset_0") | Asset("asset_1") | AssetAlias("feed")}

with DAG("elsewhere", schedule=Asset("asset_2") | Asset("asset_3"), is_paused_upon_creation=True):
    pass

for name, assets in sources.items():
    for dag_id, catchup in ((name, False), (f"{name}_catchup", True)):
        schedule = AssetTriggeredTimetable(assets=assets, batch_asset_events=False)
        with DAG(
            dag_id, schedule=schedule, catchup=catchup, start_date=datetime(2020, 1, 1, tzinfo=timezone.utc)
        ):
            pass
