"""Which routines the scheduler can use at the moment."""

from __future__ import annotations

import logging
import time
from typing import TYPE_CHECKING

from airflow.models.base import metadata
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.routines import CallFailed, Routines

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

log = logging.getLogger(__name__)


class Health:
    def __init__(self, needed: set[str], *, irreplaceable: set[str], recheck_seconds: int) -> None:
        self.routines = Routines()
        self.held_dags: set[str] = set()
        self._needed = needed
        self._irreplaceable = irreplaceable
        self._recheck_seconds = recheck_seconds
        self._next_check = time.monotonic()
        self._failed: set[str] = set()
        self._reported_missing: set[str] | None = None

    def can_use(self, *routines: str) -> bool:
        return self.routines.installed.issuperset(routines) and self._failed.isdisjoint(routines)

    def must_wait_for(self, *routines: str) -> bool:
        """Whether Airflow's own linking is no substitute."""
        return not self._irreplaceable.isdisjoint(routines)

    def is_installed(self) -> bool:
        return self.routines.installed >= self._needed

    def check_if_due(self, session: Session) -> None:
        """Looks for the routines, and gives whatever has failed another chance."""
        if time.monotonic() < self._next_check:
            return
        try:
            self.routines = Routines.find(session.connection(), metadata.schema)
        except DBAPIError as error:
            # The scheduler's own retries deal with a database that is away.
            session.rollback()
            log.warning("Could not look for the routines: %s", error.orig)
            return
        self._next_check = time.monotonic() + self._recheck_seconds
        self._failed.clear()
        self.held_dags.clear()
        self._report(self._needed - self.routines.installed)

    def set_aside(self, failure: CallFailed) -> None:
        if self.must_wait_for(failure.routine):
            self.held_dags.add(failure.dag_id)
            meanwhile = "the Dag's events stay queued"
        else:
            self._failed.add(failure.routine)
            meanwhile = "Airflow links such runs itself"
        log.error(
            "%s. The run is rolled back, and %s until the next try, within %d s",
            str(failure).rstrip("."),
            meanwhile,
            self._recheck_seconds,
        )

    def _report(self, missing: set[str]) -> None:
        if missing == self._reported_missing:
            return
        self._reported_missing = missing
        if not missing:
            log.info("Found %s", ", ".join(sorted(self._needed)))
            return
        waits = self.must_wait_for(*missing)
        log.log(
            logging.ERROR if waits else logging.WARNING,
            "Cannot find %s; run `asset-link migrate`, and let Airflow's account execute the routines. "
            "Until then %s",
            ", ".join(sorted(missing)),
            "events stay queued and trigger no run" if waits else "Airflow links events itself",
        )
