"""Emits so many events for one partition, through Airflow's asset manager."""

import sys
from pathlib import Path

from airflow.assets.manager import asset_manager
from airflow.models.asset import AssetModel
from airflow.utils.session import create_session
from sqlalchemy import select

with create_session() as session:
    asset = session.scalars(select(AssetModel).where(AssetModel.name == "keyed")).one()
    for _ in range(int(sys.argv[2])):
        asset_manager.register_asset_change(asset=asset, partition_key="one", session=session)
Path(sys.argv[1]).write_text("null")
