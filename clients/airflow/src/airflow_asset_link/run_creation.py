"""The scheduler's step that creates runs: which hooks it gets, and what follows when one fails."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Any

from airflow_asset_link import metrics, partitioned_runs, triggered_runs
from airflow_asset_link.db.routines import (
    PARTITION,
    QUEUE,
    QUEUE_NEXT,
    QUEUE_SAMPLE,
    UNCONSUMED,
    WINDOW,
    CallFailed,
)
from airflow_asset_link.health import Health
from airflow_asset_link.linker import Linker

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from airflow_asset_link.options import Options
    from airflow_asset_link.release import Release

log = logging.getLogger(__name__)

# Each failure costs the scheduler a whole pass, during which it sends no heartbeat.
DEADLOCK_RETRIES = 2
FAILURES_IN_A_STEP = 3


def idle_step(airflows_step: Callable[[], Any], runner: object, session: Session, *, hold: bool) -> Any:
    """A step in which no routine is called. With `hold`, it creates no asset-triggered run."""
    metrics.gauge("active", 0)
    if not hold:
        return airflows_step()
    with triggered_runs.holding_all(runner, session):
        return airflows_step()


class RunCreation:
    def __init__(self, options: Options, release: Release) -> None:
        self._options = options
        self._release = release
        self._shadow = options.mode == "shadow"
        if release.queues_each_event:
            self._rule = {QUEUE, QUEUE_NEXT, QUEUE_SAMPLE}
        else:
            self._rule = {UNCONSUMED if options.rule == "unconsumed" else WINDOW}
        self.health = Health(
            self._rule | ({PARTITION} if release.has_partitions else set()),
            # Airflow's window would repeat events that the opt-in rule has linked, and lose others.
            irreplaceable=set() if self._shadow else {UNCONSUMED},
            recheck_seconds=options.recheck_seconds,
        )

    def step(self, airflows_step: Callable[[], Any], runner: object, session: Session) -> Any:
        try:
            self.health.check_if_due(session)
            if self.health.can_use_any():
                return self._step_with_retries(airflows_step, runner, session)
        except CallFailed:
            self.health.keep_holding()
        except Exception as error:  # noqa: BLE001 - if it is Airflow's own, the next line raises it again
            session.rollback()
            result = self._step_without_routines(airflows_step, runner, session)
            self.health.set_all_aside(error)
            return result
        return self._step_without_routines(airflows_step, runner, session)

    def _step_without_routines(
        self, airflows_step: Callable[[], Any], runner: object, session: Session
    ) -> Any:
        hold = self.health.must_wait_for(*self._rule)
        if not hold:
            metrics.count("fallbacks")
        return idle_step(airflows_step, runner, session, hold=hold)

    def _step_with_retries(self, airflows_step: Callable[[], Any], runner: object, session: Session) -> Any:
        """After a failed call, rolls back and starts again, as Airflow does after a database error."""
        deadlocks = failures = 0
        while True:
            linker = Linker(session, self.health.routines, self._shadow)
            try:
                with ExitStack() as stack:
                    for hook in self._hooks(runner, linker):
                        stack.enter_context(hook)
                    result = airflows_step()
            except CallFailed as failure:
                session.rollback()
                if failure.deadlock and deadlocks < DEADLOCK_RETRIES:
                    deadlocks += 1
                    log.warning("%s; trying again", failure)
                    continue
                self.health.set_aside(failure, session)
                failures += 1
                if failures == FAILURES_IN_A_STEP:
                    raise
            else:
                self.health.report()
                return result

    def _hooks(self, runner: object, linker: Linker) -> Iterator[AbstractContextManager[None]]:
        yield linker.counting_what_commits()
        if self._release.has_partitions and self.health.can_use(PARTITION):
            yield partitioned_runs.by_partition(runner, linker)

        if not self.health.can_use(*self._rule):
            if self.health.must_wait_for(*self._rule):
                yield triggered_runs.holding_all(runner, linker.session)
        elif QUEUE in self._rule:
            # This module imports names that only 3.4 has.
            from airflow_asset_link import queued_runs

            yield queued_runs.by_queue(runner, linker)
        elif UNCONSUMED in self._rule:
            yield triggered_runs.holding(linker.session, self.health.held_dags)
            yield triggered_runs.by_unconsumed(runner, linker, self._options.lookback_seconds)
        else:
            yield triggered_runs.by_window(runner, linker, self._release)
