"""Emits an event the way Airflow's API server does when a task succeeds."""

from airflow.assets.manager import asset_manager
from airflow.models.asset import AssetModel
from sqlalchemy import select
from sqlalchemy.orm import Session


def emit(session: Session, asset: str, label: str, aliases: tuple[str, ...] = (), **partition: str) -> None:
    asset_manager.register_asset_change(
        asset=session.scalars(select(AssetModel).where(AssetModel.name == asset)).one(),
        extra={"label": label},
        source_alias_names=aliases,
        session=session,
        **partition,
    )
