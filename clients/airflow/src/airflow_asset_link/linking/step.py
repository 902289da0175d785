"""The scheduler's step that creates runs: which hooks it gets, and what follows when one fails."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any

from airflow.models.asset import AssetDagRunQueue as Queue
from sqlalchemy import true
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.feature import EACH_EVENT_IS_QUEUED, PARTITIONS, Release
from airflow_asset_link.compat.hooks import rewriting, wrap, wrapping
from airflow_asset_link.db import routines
from airflow_asset_link.linking import (
    partitioned_runs,
    queued_runs,
    stranding,
    task_deadlocks,
    triggered_runs,
)
from airflow_asset_link.linking.backlogs import Backlogs
from airflow_asset_link.linking.calls import Calls, roll_back
from airflow_asset_link.linking.caps import Caps
from airflow_asset_link.linking.chores import Chores
from airflow_asset_link.linking.health import LOOK, Health
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.linking.outcomes import Outcomes
from airflow_asset_link.linking.pruning import Pruning
from airflow_asset_link.linking.stalls import Stalls
from airflow_asset_link.linking.tending import Tending
from airflow_asset_link.linking.turns import Turns
from airflow_asset_link.options import Options

STEP = "_create_dagruns_for_dags"
_ARGUMENTS = ["guard", "session"]
# It takes the step, and then moves runs on to their end.
_WHOLE_PASS = "_do_scheduling"

# Each try can cost the scheduler a whole pass, during which it sends no heartbeat. Its next loop tries again.
_TRIES_IN_A_STEP = 3

# In the order of their values in the gauge, since plain StatsD has no tags.
_ROUTINES_BY_RULE = {
    "window": {routines.WINDOW},
    "unconsumed": {routines.UNCONSUMED, *routines.FOR_THE_RECORD},
    "queue": {routines.QUEUE, routines.QUEUE_NEXT, routines.QUEUE_GLANCE},
}


def attach(runner_class: type, options: Options, release: Release) -> type:
    creation = RunCreation(options, release)

    def step(original: Callable[..., Any], runner: object, *args: Any, **kwargs: Any) -> Any:
        given = dict(zip(_ARGUMENTS, args), **kwargs)
        airflows_step = partial(original, runner, *args, **kwargs)
        return creation.step(airflows_step, runner, given["session"], given["guard"])

    # Another plugin's wrapper may take any arguments, and hand them on.
    declared = inspect.getfullargspec(inspect.unwrap(getattr(runner_class, STEP)))
    if not declared.varargs and declared.args[1:] != _ARGUMENTS:
        raise ValueError(f"Airflow's {STEP} takes other arguments")
    if options.mode == "on":
        task_deadlocks.survive()
    wrap(runner_class, STEP, step)
    if hasattr(runner_class, _WHOLE_PASS):
        wrap(runner_class, _WHOLE_PASS, creation.whole_pass)
    return runner_class


class RunCreation:
    def __init__(self, options: Options, release: Release) -> None:
        self._options = options
        self._release = release
        self._rule = "unconsumed" if options.rule == "unconsumed" else "window"
        if release >= EACH_EVENT_IS_QUEUED:
            self._rule = "queue"
        for_linking = _ROUTINES_BY_RULE[self._rule] | (
            {routines.PARTITION} if release >= PARTITIONS else set()
        )
        for_a_cap = routines.FOR_A_CAP if options.max_events_per_run else set()
        needed = for_linking | routines.FOR_THE_RECORD | {routines.OUTCOMES} | for_a_cap
        self._health = Health(for_linking, needed, options)
        self._outcomes = Outcomes(options)
        # The last step's, for what follows it in the same pass.
        self._session: Session | None = None
        self._caps = Caps(options)
        self._turns = Turns(options)
        self._tending = Tending(options)
        self._pruning = Pruning(options)
        self._stalls = Stalls()
        self._backlogs = Backlogs(
            options.gauge_seconds,
            unconsumed=self._rule == "unconsumed" and options.mode == "on",
        )

    def step(self, airflows_step: Callable[[], Any], runner: object, session: Session, guard: Any) -> Any:
        try:
            result = self._steer(airflows_step, runner, Chores(self._health, session, guard.commit))
        except DBAPIError:
            # Airflow has given up on its own query, as it would without us.
            raise
        except Exception as error:  # noqa: BLE001 - if it is Airflow's own, the step below raises it again
            roll_back(session)
            result = airflows_step()
            self._health.set_all_aside(error)
            self._health.note_step_done()
        self._session = session
        self._health.report()
        # Until it knows which routines there are, it lets Airflow link nothing.
        is_steering = self._options.mode == "on" and (self._can_link() or not self._health.has_looked)
        in_force = "window" if self._rule == "unconsumed" and not is_steering else self._rule
        metrics.gauge("rule", list(_ROUTINES_BY_RULE).index(in_force))
        self._backlogs.sample_if_due(self._health.lookout.routines)
        return result

    def whole_pass(self, airflows_pass: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Notes a failed run at once, before anyone can delete it."""
        with self._outcomes.watching_runs_end():
            result = airflows_pass(*args, **kwargs)
        session, self._session = self._session, None
        if session and self._outcomes.ended:
            self._note_outcomes(Chores(self._health, session, session.commit))
        return result

    def _steer(self, airflows_step: Callable[[], Any], runner: object, chores: Chores) -> Any:
        self._health.begin_step()
        self._turns.begin_step()
        if self._health.has_looked and self._health.lookout.is_due():
            chores.do(LOOK, lambda calls: self._health.look(calls.session.connection()))
        self._stalls.begin_step(chores)
        for _ in range(_TRIES_IN_A_STEP):
            try:
                return self._try_step(airflows_step, runner, chores)
            except routines.CallFailed as failure:
                roll_back(chores.session)
                self._health.note_failure(failure)
                if failure.blocked and not (
                    self._stalls.note_lock_wait(chores, failure.dag_id) and self._health.may_wait_again()
                ):
                    break
        # Dags on assets wait for the next loop. Timed runs need no call of ours.
        with (
            _leaving_out(chores.session, true()),
            wrapping(runner, {partitioned_runs.CREATE: lambda *_: set()}),
        ):
            return airflows_step()

    def _try_step(self, airflows_step: Callable[[], Any], runner: object, chores: Chores) -> Any:
        if not self._health.has_looked:
            # No chore, since a step without it would know neither the rule nor the cap.
            with Calls(chores.session, routines.Routines()).on_behalf_of(LOOK) as connection:
                self._health.look(connection)
        if self._can_record():
            self._tending.round_if_due(chores, self._rule if self._can_link() else "stock")
            self._pruning.page_if_due(chores)
        self._note_outcomes(chores)
        linker = Linker(
            Calls(chores.session, self._health.lookout.routines),
            self._stalls,
            self._options.lookback_seconds,
            shadow=self._options.mode == "shadow",
            can_cap=self._health.has(routines.FOR_A_CAP),
            can_record=self._can_record(),
        )
        with ExitStack() as stack:
            for hook in self._hooks(runner, linker):
                stack.enter_context(hook)
            result = airflows_step()
        self._health.note_step_done()
        stranding.report(chores, linker.windowed)
        return result

    def _note_outcomes(self, chores: Chores) -> None:
        if self._can_record() and self._health.has({routines.OUTCOMES}):
            self._outcomes.note(chores)
        else:
            self._outcomes.ended.clear()

    def _can_link(self) -> bool:
        return self._health.has(_ROUTINES_BY_RULE[self._rule])

    def _can_record(self) -> bool:
        return self._health.has(routines.FOR_THE_RECORD) and self._options.mode == "on"

    def _hooks(self, runner: object, linker: Linker) -> Iterator[AbstractContextManager[object]]:
        yield linker.counting_what_commits()
        if self._release >= PARTITIONS and self._health.has({routines.PARTITION}):
            yield partitioned_runs.by_partition(runner, linker, self._caps)
        if not self._can_link():
            return
        if self._rule == "queue":
            yield queued_runs.by_queue(runner, linker, self._caps, self._turns)
        elif self._rule == "unconsumed":
            yield triggered_runs.by_what_is_owed(runner, linker, self._caps, self._turns)
        else:
            yield triggered_runs.by_window(runner, linker, self._caps, self._release)
        # Last, so that it narrows Airflow's query before the others see it.
        if left_out := self._turns.left_out() | self._stalls.left_out():
            yield _leaving_out(linker.session, Queue.target_dag_id.in_(sorted(left_out)))


def _leaving_out(session: Session, queue_rows: Any) -> AbstractContextManager[None]:
    """Hides these rows from Airflow as it chooses the step's Dags."""
    return rewriting(session, "dags_needing_dagruns", Queue, lambda query: query.where(~queue_rows))
