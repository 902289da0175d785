"""Which routines the scheduler can use at the moment."""

import logging

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.lookout import Lookout
from airflow_asset_link.db.routines import FOR_A_CAP, OUTCOMES, CallFailed
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)

# A failure that comes so often in a row is not going to pass.
_TRANSIENT_FAILURES = 6


class Health:
    def __init__(self, for_linking: set[str], needed: set[str], options: Options) -> None:
        self.lookout = Lookout(needed, options, "Airflow does their work itself")
        self._for_linking = for_linking
        self._recheck_seconds = options.recheck_seconds
        self._failed: set[str] = set()
        self._transient_failures = 0

    def has(self, routines: set[str]) -> bool:
        return routines <= self.lookout.routines.installed - self._failed

    def check_if_due(self, session: Session) -> None:
        """Looks for the routines, and gives whatever has failed another chance."""
        if not self.lookout.is_due():
            return
        try:
            self.lookout.look(session.connection())
            self._failed.clear()
        except DBAPIError as error:
            # The scheduler's own retries deal with a database that is away.
            session.rollback()
            log.warning("Could not look for the routines: %s", error.orig)

    def note_failure(self, failure: CallFailed) -> None:
        """Sets the routine aside, unless the failure may pass: without it, a capped Dag would get its whole backlog."""
        self._transient_failures += failure.transient
        if failure.transient and self._transient_failures < _TRANSIENT_FAILURES:
            log.warning("%s; trying again", failure)
            return
        self._failed.add(failure.routine)
        if failure.routine in self._for_linking:
            self._log_failure(str(failure), "Airflow links such runs itself")
        elif failure.routine in FOR_A_CAP:
            self._log_failure(str(failure), "no run is capped")
        elif failure.routine == OUTCOMES:
            self._log_failure(str(failure), "a failed run is known only until it is deleted")
        else:
            self._log_failure(str(failure), "no delivery is recorded")

    def set_all_aside(self, error: Exception) -> None:
        self._failed |= self._for_linking
        self._log_failure(f"The plugin failed: {describe(error)}", "Airflow links events itself")

    def report(self) -> None:
        """After a step that went through."""
        self._transient_failures = 0
        metrics.gauge("active", int(self.has(self.lookout.needed)))
        if not self.has(self._for_linking):
            metrics.count("fallbacks")

    def _log_failure(self, cause: str, meanwhile: str) -> None:
        metrics.count("failures")
        message = "%s. The step is rolled back, and %s until the next try, within %d s"
        log.error(message, cause.rstrip("."), meanwhile, self._recheck_seconds)
