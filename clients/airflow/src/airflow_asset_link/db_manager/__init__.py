"""Installs the routines during `airflow db migrate`."""

import logging
from pathlib import Path
from typing import ClassVar

from airflow.models.base import metadata as airflow_metadata
from airflow.utils.db_manager import BaseDBManager
from sqlalchemy import MetaData
from sqlalchemy.engine import Engine
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.db.installer import Refusal, explain, installer_on, migrate_as_airflow
from airflow_asset_link.options import installs_on_start, is_off, is_required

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
            log.info("airflow-asset-link wrote nothing; `airflow-asset-link sql` prints its script")
        else:
            self._migrate()

    def check_migration(self) -> bool:
        """`airflow db check-migrations` waits for this, and in the Helm chart every pod waits for that."""
        # That includes the scheduler, so it must not wait for what it is to install.
        if is_off() or not is_required() or installs_on_start():
            return True
        try:
            with installer_on(self._engine(), airflow_metadata.schema) as installer:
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
            done = migrate_as_airflow(self._engine(), airflow_metadata.schema)
        # Whatever the fault, Airflow's own migration has succeeded, and Airflow can run without us.
        except Exception as error:
            problem = f"airflow-asset-link could not install its routines: {explain(error)}"
            if is_required():
                raise SystemExit(f"{problem}. Stopping, since [asset_link] required is set") from error
            log.warning("%s. Airflow's own migration is not affected", problem)
        else:
            log.info("%s", done)

    def _engine(self) -> Engine:
        # On SQLite, a write that Airflow has not committed yet would lock our connection out.
        self.session.commit()
        engine: Engine = self.session.get_bind().engine
        return engine
