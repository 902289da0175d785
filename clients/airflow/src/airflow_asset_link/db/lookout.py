"""Looks for the routines that a feature needs, now and then, and says when they come or go."""

import logging
import time

from airflow import settings
from airflow.models.base import metadata
from sqlalchemy.engine import Connection
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.db.routines import MIGRATE, Routines
from airflow_asset_link.options import Options, installs_on_start

log = logging.getLogger(__name__)

_REMEDY = f"{MIGRATE}, and let Airflow's account execute the routines"


class Lookout:
    def __init__(self, needed: set[str], options: Options, meanwhile: str, *, installs: bool = False) -> None:
        """`installs` is for the scheduler. Under install_on_start, any other process may start before it has."""
        self.routines, self.needed, self.next_look = Routines(), needed, time.monotonic()
        self._seconds, self._meanwhile = options.recheck_seconds, meanwhile
        self._reported: object = None
        if options.required and (installs or not installs_on_start()):
            self._require()

    def is_due(self) -> bool:
        return time.monotonic() >= self.next_look

    def finds(self, connection: Connection) -> bool:
        """Whether they are all there. It looks if that is due."""
        if self.is_due():
            self.look(connection)
        return self.needed <= self.routines.installed

    def look_again(self) -> None:
        """After a failure, since a routine may have gone."""
        self.next_look = time.monotonic()

    def look(self, connection: Connection) -> None:
        self.routines = Routines.find(connection, metadata.schema)
        self.next_look = time.monotonic() + self._seconds
        missing = self._missing_from(self.routines)
        if missing and missing != self._reported:
            log.warning("Cannot find %s; %s. Until then %s", missing, _REMEDY, self._meanwhile)
        elif missing != self._reported:
            log.info("Found %s", ", ".join(sorted(self.needed)))
        self._reported = missing

    def _require(self) -> None:
        """Only an answer is a reason to refuse: a server's workers start at any time, and one's failure ends all."""
        try:
            with settings.engine.connect() as connection:
                if missing := self._missing_from(Routines.find(connection, metadata.schema)):
                    raise ValueError(f"cannot find {missing}; {_REMEDY}")
        except DBAPIError as error:
            log.warning("Could not look for the routines, and starting all the same: %s", error.orig)

    def _missing_from(self, found: Routines) -> str:
        return ", ".join(sorted(self.needed - found.installed))
