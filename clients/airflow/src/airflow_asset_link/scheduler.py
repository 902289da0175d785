"""Attaches to the scheduler, and owns the transaction in which it creates runs."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import wraps
from typing import TYPE_CHECKING, Any

import airflow

from airflow_asset_link import partitioned_runs, task_reports, triggered_runs
from airflow_asset_link.health import Health
from airflow_asset_link.linker import Linker
from airflow_asset_link.options import Options
from airflow_asset_link.release import Release
from airflow_asset_link.routines import PARTITION, QUEUE, QUEUE_RUN_AFTER, UNCONSUMED, WINDOW, CallFailed

if TYPE_CHECKING:
    from airflow.executors.base_executor import BaseExecutor
    from sqlalchemy.orm import Session

log = logging.getLogger(__name__)

DEADLOCK_RETRIES = 2


def attach(runner_class: Any) -> None:
    """Wraps two methods of SchedulerJobRunner, or says why not."""
    if hasattr(runner_class, "_asset_link"):
        return
    try:
        options = Options.read()
        if options.mode == "off":
            log.info("Off, as [asset_link] mode asks; Airflow links events itself")
            return
        release = Release.parse(options.assume_release or airflow.__version__)
        if missing := [name for name in release.wrapped_methods if not hasattr(runner_class, name)]:
            raise ValueError(f"this scheduler has no {', '.join(missing)}")
    except ValueError as reason:
        log.warning("Standing aside, so Airflow links events itself: %s", reason)
        return

    runner_class._asset_link = takeover = _Takeover(options, release)
    _wrap(runner_class, "_create_dagruns_for_dags", takeover.create_runs)
    _wrap(runner_class, "_process_executor_events", takeover.process_task_reports)
    log.info("Attached to Airflow %s in mode %s", airflow.__version__, options.mode)
    if options.rule == "unconsumed" and release.queues_each_event:
        log.info("[asset_link] rule has no effect here: from 3.4, Airflow's own rule loses no events")


def _wrap(runner_class: type, method: str, wrapper: Callable[..., Any]) -> None:
    original = getattr(runner_class, method)

    @wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(runner_class, method, wrapped)


class _Takeover:
    def __init__(self, options: Options, release: Release) -> None:
        self._options = options
        self._release = release
        self._shadow = options.mode == "shadow"
        if release.queues_each_event:
            self._rule = {QUEUE, QUEUE_RUN_AFTER}
        else:
            self._rule = {UNCONSUMED if options.rule == "unconsumed" else WINDOW}
        self._health = Health(
            self._rule | ({PARTITION} if release.has_partitions else set()),
            # Airflow's window would repeat events that the opt-in rule has linked, and lose others.
            irreplaceable=set() if self._shadow else {UNCONSUMED},
            recheck_seconds=options.recheck_seconds,
        )

    def create_runs(
        self, original: Callable[..., Any], runner: object, guard: object, session: Session
    ) -> Any:
        """After a failed call, rolls back and starts again, as Airflow does after a database error."""
        self._health.check_if_due(session)
        deadlocks = 0
        while True:
            try:
                with ExitStack() as stack:
                    for hook in self._hooks(runner, session):
                        stack.enter_context(hook)
                    return original(runner, guard, session)
            except CallFailed as failure:
                session.rollback()
                if failure.deadlock and deadlocks < DEADLOCK_RETRIES:
                    deadlocks += 1
                    log.warning("%s; trying again", failure)
                else:
                    self._health.set_aside(failure)

    def process_task_reports(
        self, original: Callable[..., Any], runner: object, executor: BaseExecutor, session: Session
    ) -> Any:
        if self._shadow or not self._health.is_installed():
            return original(runner, executor, session)
        with task_reports.loading_events_only_for_callbacks(session, executor):
            return original(runner, executor, session)

    def _hooks(self, runner: object, session: Session) -> Iterator[AbstractContextManager[None]]:
        linker = Linker(session, self._health.routines, self._shadow)
        if self._release.has_partitions and self._health.can_use(PARTITION):
            yield partitioned_runs.by_partition(runner, linker)

        if not self._health.can_use(*self._rule):
            if self._health.must_wait_for(*self._rule):
                yield triggered_runs.holding_all(session)
        elif QUEUE in self._rule:
            # This module imports names that only 3.4 has.
            from airflow_asset_link import queued_runs

            yield queued_runs.by_queue(runner, linker)
        elif UNCONSUMED in self._rule:
            yield triggered_runs.holding(session, self._health.held_dags)
            yield triggered_runs.by_unconsumed(runner, linker, self._options.lookback_seconds)
        else:
            yield triggered_runs.by_window(runner, linker, self._release)
