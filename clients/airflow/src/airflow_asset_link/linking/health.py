"""Decides what each failure in the scheduler's step means, and so which routines it can use at the moment."""

from __future__ import annotations

import logging
import time
from collections import Counter

from sqlalchemy.engine import Connection

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.lookout import Lookout
from airflow_asset_link.db.routines import FOR_A_CAP, LOCKED_DAGS, OUTCOMES, PRUNE, STRANDED, CallFailed
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)

# What a failure to find the routines is blamed on.
LOOK = "The search for the routines"

# A failure that comes so often in a row is not going to pass.
_TRANSIENT_FAILURES = 6
_LOCK_WAITS_IN_A_STEP = 2
# A chore gets longer after each failure, in case it has much to do, but never Airflow's 30 s between heartbeats.
_CHORE_SECONDS = (5, 10, 20)
_WITHOUT_A_ROUTINE = {
    LOOK: "only routines that were found before are used",
    **dict.fromkeys(FOR_A_CAP, "no run is capped"),
    OUTCOMES: "a failed run is known only until it is deleted",
    PRUNE: "our rows outlive their Dags and events",
    STRANDED: "stranded events are not counted",
    LOCKED_DAGS: "each Dag whose rows are locked is found by waiting for it",
}


class Health:
    """
    Only a routine that is broken is set aside, since without it a Dag gets Airflow's rule and its whole backlog.

    A lock says nothing about a routine. Nor does any other passing trouble in a chore, which no run waits for.
    """

    def __init__(self, for_linking: set[str], needed: set[str], options: Options) -> None:
        self.lookout = Lookout(needed, options, "Airflow does their work itself", installs=True)
        self._for_linking = for_linking
        self._recheck_seconds = options.recheck_seconds
        self._failed: set[str] = set()
        self.has_looked = False
        self._transient_failures = 0
        self._lock_waits = 0
        self._chore_failures: Counter[str] = Counter()
        self._chore_rests_until: dict[str, float] = {}

    def has(self, routines: set[str]) -> bool:
        return routines <= self.lookout.routines.installed - self._failed

    def look(self, connection: Connection) -> None:
        """Looks for the routines, and gives whatever has failed another chance."""
        self.lookout.look(connection)
        self._failed.clear()
        self.has_looked = True

    def begin_step(self) -> None:
        self._lock_waits = 0

    def may_wait_again(self) -> bool:
        return self._lock_waits < _LOCK_WAITS_IN_A_STEP

    def seconds_for_chore(self, chore: str) -> int:
        """0 if it is not to be done now. A step's last wait is kept for making runs."""
        is_resting = time.monotonic() < self._chore_rests_until.get(chore, 0)
        if is_resting or (self._lock_waits and chore != LOCKED_DAGS) or not self.may_wait_again():
            return 0
        return _CHORE_SECONDS[min(self._chore_failures[chore], len(_CHORE_SECONDS) - 1)]

    def note_chore_done(self, chore: str) -> None:
        del self._chore_failures[chore]

    def note_chore_failure(self, chore: str, failure: CallFailed) -> None:
        """The next loop tries again. After each further failure the chore rests twice as long."""
        self._lock_waits += failure.blocked
        if not failure.transient:
            self._set_aside(failure)
            return
        self._log_retry(failure)
        rest = 2 ** min(self._chore_failures[chore], 16) - 1
        self._chore_rests_until[chore] = time.monotonic() + min(rest, self._recheck_seconds)
        self._chore_failures[chore] += 1

    def note_failure(self, failure: CallFailed) -> None:
        """Of a call that is part of making runs."""
        self._lock_waits += failure.blocked
        self._transient_failures += failure.transient and not failure.blocked
        if failure.blocked or (failure.transient and self._transient_failures < _TRANSIENT_FAILURES):
            self._log_retry(failure)
        else:
            self._set_aside(failure)

    def set_all_aside(self, error: Exception) -> None:
        self._failed |= self._for_linking
        self._log_failure(f"The plugin failed: {describe(error)}", "Airflow links events itself")

    def note_step_done(self) -> None:
        self._transient_failures = 0
        if not self.has(self._for_linking):
            metrics.count("fallbacks")

    def report(self) -> None:
        metrics.gauge("active", int(self.has(self.lookout.needed)))

    def _set_aside(self, failure: CallFailed) -> None:
        self._failed.add(failure.routine)
        if failure.routine == LOOK:
            self.has_looked, self.lookout.next_look = True, time.monotonic() + self._recheck_seconds
        if failure.routine in self._for_linking:
            self._log_failure(str(failure), "Airflow links such runs itself")
        else:
            self._log_failure(
                str(failure), _WITHOUT_A_ROUTINE.get(failure.routine, "no delivery is recorded")
            )

    def _log_retry(self, failure: CallFailed) -> None:
        metrics.count("failures")
        log.warning("%s; trying again", str(failure).rstrip("."))

    def _log_failure(self, cause: str, meanwhile: str) -> None:
        metrics.count("failures")
        message = "%s. That is rolled back, and %s until the next try, within %d s"
        log.error(message, cause.rstrip("."), meanwhile, self._recheck_seconds)
