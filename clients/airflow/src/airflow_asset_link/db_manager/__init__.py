"""Installs the routines during `airflow db migrate`."""

import logging
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar

from airflow.models.base import metadata as airflow_metadata
from airflow.utils.db_manager import BaseDBManager
from sqlalchemy import MetaData
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.db.installer import Installer, Refusal, explain, installer_on
from airflow_asset_link.options import is_off, is_required

log = logging.getLogger(__name__)


class AssetLinkDBManager(BaseDBManager):  # type: ignore[misc]
    # Airflow checks these, though nothing here is a model or an Alembic revision.
    metadata = MetaData()
    migration_dir = str(Path(__file__).parent)
    version_table_name = "asset_link_migration"
    revision_heads_map: ClassVar[dict[str, str]] = {}

    def initdb(self, **_: object) -> None:
        self.upgradedb()

    def upgradedb(self, show_sql_only: bool = False, **_: object) -> None:
        if is_off():
            log.info("airflow-asset-link installs nothing, since [asset_link] mode is off")
        elif show_sql_only:
            log.info("airflow-asset-link wrote nothing; `asset-link sql` prints its script")
        else:
            self._migrate()

    def check_migration(self) -> bool:
        """`airflow db check-migrations` waits for this, and in the Helm chart every pod waits for that."""
        if is_off() or not is_required():
            return True
        try:
            with self._installer() as installer:
                if installer.is_up_to_date():
                    return True
            problem = "some are missing or out of date, and `airflow db migrate` installs them"
        except (Refusal, DBAPIError) as error:
            problem = explain(error)
        log.warning(
            "airflow-asset-link waits for its routines, since [asset_link] required is set: %s", problem
        )
        return False

    def drop_tables(self, connection: object) -> None:
        """Nothing of ours is attached to Airflow's tables, so it all outlives `airflow db reset`."""

    def downgrade(self, **_: object) -> None:
        raise SystemExit("airflow-asset-link has no downgrade: its routines serve every Airflow 3 release")

    def _migrate(self) -> None:
        try:
            with self._installer() as installer:
                done = installer.migrate()
        # Whatever the fault, Airflow's own migration has succeeded, and Airflow can run without us.
        except Exception as error:
            problem = f"airflow-asset-link could not install its routines: {explain(error)}"
            if is_required():
                raise SystemExit(f"{problem}. Stopping, since [asset_link] required is set") from error
            log.warning("%s. Airflow's own migration is not affected", problem)
        else:
            log.info("airflow-asset-link is up to date%s", "".join(f"; {step}" for step in done))

    def _installer(self) -> AbstractContextManager[Installer]:
        # On SQLite, a write that Airflow has not committed yet would lock our connection out.
        self.session.commit()
        return installer_on(self.session.get_bind().engine, airflow_metadata.schema)
