"""The scheduler's step that creates runs: which hooks it gets, and what follows when one fails."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.feature import EACH_EVENT_IS_QUEUED, PARTITIONS, Release
from airflow_asset_link.db import routines
from airflow_asset_link.linking import holding, partitioned_runs, queued_runs, triggered_runs
from airflow_asset_link.linking.backlogs import Backlogs
from airflow_asset_link.linking.caps import Caps
from airflow_asset_link.linking.health import Health
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.linking.recording import Recorder
from airflow_asset_link.linking.stranding import Stranding
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)

# Each failure costs the scheduler a whole pass, during which it sends no heartbeat.
DEADLOCK_RETRIES = 2
FAILURES_IN_A_STEP = 3

# The rule in force is its gauge's value, since plain StatsD has no tags.
_WINDOW, _UNCONSUMED, _QUEUE = range(3)


def attach(runner_class: type, options: Options, release: Release) -> type:
    holding.wrap_step(runner_class, RunCreation(options, release).step)
    if options.rule == "unconsumed" and release >= EACH_EVENT_IS_QUEUED:
        log.info("[asset_link] rule has no effect here: from 3.4, Airflow's own rule loses no events")
    return runner_class


class RunCreation:
    def __init__(self, options: Options, release: Release) -> None:
        self._options = options
        self._release = release
        self._caps = Caps(options)
        if release >= EACH_EVENT_IS_QUEUED:
            self._rule = {routines.QUEUE, routines.QUEUE_NEXT, routines.QUEUE_SAMPLE}
        else:
            self._rule = {routines.UNCONSUMED if options.rule == "unconsumed" else routines.WINDOW}
        needed = self._rule | ({routines.PARTITION} if release >= PARTITIONS else set())
        self._health = Health(needed | (routines.FOR_A_CAP if options.max_events_per_run else set()), options)
        self._recorder = Recorder(options, self._health)
        self._stranding = Stranding(self._health)
        has_queue, unconsumed = release >= EACH_EVENT_IS_QUEUED, self._health.must_wait
        self._in_force = _QUEUE if has_queue else _UNCONSUMED if unconsumed else _WINDOW
        self._backlogs = Backlogs(
            options.gauge_seconds, each_event_is_queued=has_queue, unconsumed=unconsumed
        )

    def step(self, airflows_step: Callable[[], Any], runner: object, session: Session) -> Any:
        result = self._step_or_fall_back(airflows_step, runner, session)
        metrics.gauge("rule", self._in_force)
        self._backlogs.sample_if_due(self._health.lookout.routines)
        return result

    def _step_or_fall_back(self, airflows_step: Callable[[], Any], runner: object, session: Session) -> Any:
        try:
            self._health.check_if_due(session)
            if self._health.usable():
                return self._step_with_retries(airflows_step, runner, session)
        except routines.CallFailed:
            self._health.is_finding_faulty_dags = True
        except Exception as error:  # noqa: BLE001 - if it is Airflow's own, the next line raises it again
            session.rollback()
            result = self._step_unaided(airflows_step, runner, session)
            self._health.set_all_aside(error)
            return result
        return self._step_unaided(airflows_step, runner, session)

    def _step_unaided(self, airflows_step: Callable[[], Any], runner: object, session: Session) -> Any:
        metrics.gauge("active", 0)
        if self._health.must_wait:
            with holding.all_dags(runner, session):
                return airflows_step()
        metrics.count("fallbacks")
        return airflows_step()

    def _step_with_retries(self, airflows_step: Callable[[], Any], runner: object, session: Session) -> Any:
        """After a failed call, rolls back and starts again, as Airflow does after a database error."""
        deadlocks = failures = 0
        while True:
            linker = Linker(
                session,
                self._health.lookout.routines,
                shadow=self._options.mode == "shadow",
                can_cap=self._health.has(routines.FOR_A_CAP),
                record=partial(self._recorder.note, session),
            )
            try:
                with ExitStack() as stack:
                    for hook in self._hooks(runner, linker):
                        stack.enter_context(hook)
                    result = airflows_step()
            except routines.CallFailed as failure:
                session.rollback()
                if failure.deadlock and deadlocks < DEADLOCK_RETRIES:
                    deadlocks += 1
                    log.warning("%s; trying again", failure)
                    continue
                self._health.set_aside(failure, session)
                failures += 1
                if failures == FAILURES_IN_A_STEP:
                    raise
            else:
                self._health.report()
                self._stranding.report(session, linker.windowed)
                return result

    def _hooks(self, runner: object, linker: Linker) -> Iterator[AbstractContextManager[object]]:
        yield linker.counting_what_commits()
        if routines.PARTITION in self._health.usable():
            yield partitioned_runs.by_partition(runner, linker, self._caps)

        if not self._rule <= self._health.usable():
            if self._health.must_wait:
                yield holding.all_dags(runner, linker.session)
            return
        if routines.UNCONSUMED in self._rule:
            metrics.gauge("held_dags", len(self._health.held_dags))
        if routines.QUEUE in self._rule:
            yield queued_runs.by_queue(runner, linker, self._caps)
        else:
            yield triggered_runs.by_rule(runner, linker, self._caps, self._options, self._release)
        # Last, so that it narrows Airflow's query before the others see it.
        yield holding.some_dags(linker.session, {*self._health.held_dags, *self._caps.sitting_out()})
