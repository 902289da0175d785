"""Which routines the scheduler can use at the moment."""

import logging

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.lookout import Lookout
from airflow_asset_link.db.routines import FOR_A_CAP, RECORD, UNCONSUMED, CallFailed
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)

_WITHOUT = {RECORD: "no delivery is recorded", **dict.fromkeys(FOR_A_CAP, "no run is capped")}


class Health:
    def __init__(self, needed: set[str], options: Options) -> None:
        # Airflow's window would repeat events that the opt-in rule has linked, and lose others.
        self.must_wait = UNCONSUMED in needed and options.mode == "on"
        self._meanwhile = (
            "events stay queued and trigger no run" if self.must_wait else "Airflow links events itself"
        )
        self.lookout = Lookout(
            needed, options, self._meanwhile, logging.ERROR if self.must_wait else logging.WARNING
        )
        self.held_dags: set[str] = set()
        # Set when a step runs out of tries. If the held Dags were let go then, the others might never get theirs.
        self.is_finding_faulty_dags = False
        self._recheck_seconds = options.recheck_seconds
        self._failed: set[str] = set()

    def usable(self) -> set[str]:
        return self.lookout.needed.intersection(self.lookout.routines.installed) - self._failed

    def has(self, routines: set[str]) -> bool:
        """For routines that a step can do without."""
        return routines.issubset(self.lookout.routines.installed - self._failed)

    def check_if_due(self, session: Session) -> None:
        """Looks for the routines, and gives whatever has failed another chance."""
        if self.lookout.is_due() and self._look(session):
            self._failed.clear()
            if not self.is_finding_faulty_dags:
                self.held_dags.clear()

    def set_aside(self, failure: CallFailed, session: Session) -> None:
        if self.must_wait and failure.routine == UNCONSUMED and failure.dag_id:
            self.held_dags.add(failure.dag_id)
            self._log_failure(str(failure), "the Dag's events stay queued")
            # If the routine has gone, no other Dag need find that out. This must not put off the next try.
            next_look = self.lookout.next_look
            self._look(session)
            self.lookout.next_look = next_look
        else:
            self._failed.add(failure.routine)
            self._log_failure(str(failure), _WITHOUT.get(failure.routine, "Airflow links such runs itself"))

    def set_all_aside(self, error: Exception) -> None:
        self._failed |= self.lookout.needed
        self._log_failure(f"The plugin failed: {describe(error)}", self._meanwhile)

    def report(self) -> None:
        """After a step that went through."""
        self.is_finding_faulty_dags = False
        unusable = self.lookout.needed - self.usable()
        metrics.gauge("active", int(not unusable))
        if unusable - ({UNCONSUMED} if self.must_wait else set()):
            metrics.count("fallbacks")

    def _look(self, session: Session) -> bool:
        try:
            self.lookout.look(session.connection())
        except DBAPIError as error:
            # The scheduler's own retries deal with a database that is away.
            session.rollback()
            log.warning("Could not look for the routines: %s", error.orig)
            return False
        return True

    def _log_failure(self, cause: str, meanwhile: str) -> None:
        metrics.count("failures")
        message = "%s. The step is rolled back, and %s until the next try, within %d s"
        log.error(message, cause.rstrip("."), meanwhile, self._recheck_seconds)
