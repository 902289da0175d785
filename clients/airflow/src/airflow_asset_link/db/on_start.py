"""[asset_link] install_on_start, for a service that migrates Airflow's database before it installs this package."""

import logging

from airflow import settings
from airflow.models.base import metadata

from airflow_asset_link.db.installer import explain, migrate_as_airflow

log = logging.getLogger(__name__)


def install() -> None:
    try:
        log.info("%s", migrate_as_airflow(settings.engine, metadata.schema))
    except Exception as error:  # noqa: BLE001 - the scheduler can run without the routines
        log.warning("airflow-asset-link could not install its routines: %s", explain(error))
