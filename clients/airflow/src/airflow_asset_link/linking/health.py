"""Which routines the scheduler can use at the moment."""

from __future__ import annotations

import logging
import time

from airflow.models.base import metadata
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.routines import REMEDY, CallFailed, Routines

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
        self._still_finding_faulty_dags = False

    def can_use(self, *routines: str) -> bool:
        return self.routines.installed.issuperset(routines) and self._failed.isdisjoint(routines)

    def can_use_any(self) -> bool:
        return any(map(self.can_use, self._needed))

    def must_wait_for(self, *routines: str) -> bool:
        """Whether Airflow's own linking is no substitute."""
        return not self._irreplaceable.isdisjoint(routines)

    def check_if_due(self, session: Session) -> None:
        """Looks for the routines, and gives whatever has failed another chance."""
        if time.monotonic() < self._next_check or not self._look(session):
            return
        self._next_check = time.monotonic() + self._recheck_seconds
        self._failed.clear()
        if not self._still_finding_faulty_dags:
            self.held_dags.clear()

    def set_aside(self, failure: CallFailed, session: Session) -> None:
        if self.must_wait_for(failure.routine) and failure.dag_id:
            self.held_dags.add(failure.dag_id)
            self._log_failure(failure, "the Dag's events stay queued")
            # If the routine has gone, no other Dag need find that out.
            self._look(session)
        else:
            self._failed.add(failure.routine)
            self._log_failure(failure, "Airflow links such runs itself")

    def set_all_aside(self, error: Exception) -> None:
        self._failed |= self._needed
        waits = self.must_wait_for(*self._needed)
        meanwhile = "events stay queued" if waits else "Airflow links events itself"
        self._log_failure(f"The plugin failed: {describe(error)}", meanwhile)

    def keep_holding(self) -> None:
        """A step has run out of tries. If these Dags were let go now, the others might never get theirs."""
        self._still_finding_faulty_dags = True

    def report(self) -> None:
        """After a step that went through."""
        self._still_finding_faulty_dags = False
        replaceable = self._needed - self._irreplaceable
        metrics.gauge("active", int(self.can_use(*self._needed)))
        if not self.can_use(*replaceable):
            metrics.count("fallbacks")

    def _look(self, session: Session) -> bool:
        try:
            self.routines = Routines.find(session.connection(), metadata.schema)
        except DBAPIError as error:
            # The scheduler's own retries deal with a database that is away.
            session.rollback()
            log.warning("Could not look for the routines: %s", error.orig)
            return False
        self._log_missing(self._needed - self.routines.installed)
        return True

    def _log_failure(self, cause: object, meanwhile: str) -> None:
        metrics.count("failures")
        log.error(
            "%s. The step is rolled back, and %s until the next try, within %d s",
            str(cause).rstrip("."),
            meanwhile,
            self._recheck_seconds,
        )

    def _log_missing(self, missing: set[str]) -> None:
        if missing == self._reported_missing:
            return
        self._reported_missing = missing
        if not missing:
            log.info("Found %s", ", ".join(sorted(self._needed)))
            return
        waits = self.must_wait_for(*missing)
        log.log(
            logging.ERROR if waits else logging.WARNING,
            "Cannot find %s; %s. Until then %s",
            ", ".join(sorted(missing)),
            REMEDY,
            "events stay queued and trigger no run" if waits else "Airflow links events itself",
        )
