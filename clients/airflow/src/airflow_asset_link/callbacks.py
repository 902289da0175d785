"""
The scheduler loads a run's events wherever it may have to send a callback, which carries them all.

These hooks withhold the events where no callback will read them, and otherwise load them in batches.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any

from airflow import settings
from airflow.models.dagrun import DagRun
from airflow.models.taskinstance import TaskInstance
from sqlalchemy import false
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value

from airflow_asset_link import event_batches
from airflow_asset_link.containment import contained
from airflow_asset_link.hooks import listening, selects, wrapping

if TYPE_CHECKING:
    from airflow.executors.base_executor import BaseExecutor
    from sqlalchemy.orm import ORMExecuteState

    from airflow_asset_link.release import Release

_EVENTS = "consumed_asset_events"
_FIND_SILENT_TASKS = "_find_task_instances_without_heartbeats"
_REPORTS_OF_PROGRESS = ("queued", "running")
_STILL_ACTIVE = ("scheduled", "queued", "running", "restarting")
# Airflow 3.0's serialized tasks have the callbacks, and later ones only say whether there are any.
_READERS_OF_EVENTS = (
    "on_failure_callback",
    "on_retry_callback",
    "has_on_failure_callback",
    "has_on_retry_callback",
    "email",
)


def attach(runner_class: type, release: Release, is_wanted: Callable[[], bool]) -> None:
    """Puts each hook around the scheduler's method, and calls it with the method's own arguments."""

    def wrap(method: str, *hooks: Callable[..., AbstractContextManager[None]]) -> None:
        original = getattr(runner_class, method, None)
        if original is None:
            return

        @wraps(original)
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            hooked = ExitStack()
            with contained(f"watch {method}"):
                for hook in hooks if is_wanted() else ():
                    hooked.enter_context(hook(*args, **kwargs))
            try:
                return original(*args, **kwargs)
            finally:
                with contained(f"stop watching {method}"):
                    hooked.close()

        setattr(runner_class, method, wrapped)

    def on_missed_heartbeats(runner: Any, *, session: Session) -> AbstractContextManager[None]:
        # Airflow builds a request for every such task, and before 3.2 that loads whatever the run lacks.
        return _withholding(
            runner, session, _FIND_SILENT_TASKS, lambda _: True, stay_empty=release < (3, 2, 0)
        )

    wrap("_process_executor_events", _in_batches, _on_task_reports)
    wrap(_FIND_SILENT_TASKS, on_missed_heartbeats)
    wrap("_purge_task_instances_without_heartbeats", _in_batches)
    wrap("_schedule_dag_run", _in_batches, _on_scheduling)
    wrap("_update_dag_run_state_for_paused_dags", _in_batches)
    wrap("_maybe_requeue_stuck_ti", _in_batches)


def _in_batches(*args: object, **kwargs: object) -> AbstractContextManager[None]:
    """A method that is given no session takes the thread's."""
    given = (each for each in (*args, *kwargs.values()) if isinstance(each, Session))
    return listening(next(given, None) or settings.Session(), "do_orm_execute", event_batches.listener())


def _on_task_reports(runner: Any, executor: BaseExecutor, session: Session) -> AbstractContextManager[None]:
    """Only a task that ended without recording a final state gets its callback from the scheduler."""
    ended = {
        getattr(key, "id", None) or _coordinates(key)
        for key, (state, _) in executor.event_buffer.items()
        if state not in _REPORTS_OF_PROGRESS
    }

    def died(task: TaskInstance) -> bool:
        return task.state in _STILL_ACTIVE and (task.id in ended or _coordinates(task) in ended)

    return _withholding(runner, session, "process_executor_events", died, stay_empty=False)


def _withholding(
    runner: Any, session: Session, within: str, died: Callable[[TaskInstance], bool], *, stay_empty: bool
) -> AbstractContextManager[None]:
    """
    Lets the query for tasks in Airflow's function `within` load the events of only those runs where a callback will read them.

    The other runs load theirs if asked, unless they are to `stay_empty`.
    """
    began = loading_tasks = withheld = False

    def on_execute(state: ORMExecuteState) -> Any:
        nonlocal began, loading_tasks, withheld
        with contained("withhold events from tasks' runs"):
            if loading_tasks and _loads_events(state):
                _blank(state)
                withheld = True
            if began or not selects(state, TaskInstance, within):
                return None

            began = loading_tasks = True
            try:
                result = state.invoke_statement().freeze()
            finally:
                loading_tasks = False
            # Before 3.0.5 Airflow asks for none.
            if withheld:
                hand_out(result().scalars().all())
            return result()
        # Airflow now runs its query itself, which fills in what has been expired.
        return None

    def hand_out(tasks: Any) -> None:
        runs = {task.dag_run for task in tasks}
        for run in runs:
            session.expire(run, [_EVENTS])
        wanted = {task.dag_run for task in tasks if died(task) and _has_callback(runner, session, task)}
        # Now, not lazily: sending one callback can detach the other tasks from the session.
        events = {event.id: event for run in wanted for event in run.consumed_asset_events}
        for name in ("asset", "source_aliases"):
            # Whatever Airflow's query asked for has come with them.
            event_batches.load(
                session, {key: each for key, each in events.items() if name not in vars(each)}, name
            )
        for run in runs - wanted if stay_empty else ():
            set_committed_value(run, _EVENTS, [])

    return listening(session, "do_orm_execute", on_execute)


def _has_callback(runner: Any, session: Session, task: TaskInstance) -> bool:
    dag_bag = runner.scheduler_dag_bag
    find_dag = getattr(dag_bag, "get_dag_for_run", None) or dag_bag.get_dag
    dag = find_dag(dag_run=task.dag_run, session=session)
    if dag is None or task.task_id not in dag.task_dict:
        return True
    return any(getattr(dag.task_dict[task.task_id], name, None) for name in _READERS_OF_EVENTS)


@contextmanager
def _on_scheduling(_runner: object, dag_run: DagRun, session: Session) -> Iterator[None]:
    """Before 3.4, a run that times out gets a callback request even if its Dag has no callback."""
    now = time.time()

    def has_timed_out() -> bool:
        timeout = dag_run.dag and dag_run.dag.dagrun_timeout
        return bool(timeout and dag_run.start_date and (dag_run.start_date + timeout).timestamp() < now)

    def on_execute(state: ORMExecuteState) -> None:
        with contained("withhold events from a run that timed out"):
            if _loads_events(state) and has_timed_out() and not dag_run.dag.has_on_failure_callback:
                _blank(state)
                withholding.callback(session.expire, dag_run, [_EVENTS])

    def notify_listeners(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        # Listeners are users' code, and may read the events.
        withholding.close()
        return original(*args, **kwargs)

    with ExitStack() as withholding:
        withholding.enter_context(wrapping(dag_run, "notify_dagrun_state_changed", notify_listeners))
        withholding.enter_context(listening(session, "do_orm_execute", on_execute))
        yield


def _coordinates(task: object) -> Hashable:
    """Executors name a task by its id, or by these. Other workloads have neither."""
    return tuple(getattr(task, name, None) for name in ("dag_id", "run_id", "task_id"))


def _loads_events(state: ORMExecuteState) -> bool:
    path = state.loader_strategy_path if state.is_relationship_load else None
    return path is not None and path[-1] is DagRun.consumed_asset_events.property


def _blank(state: ORMExecuteState) -> None:
    state.statement = state.statement.where(false())  # type: ignore[attr-defined]
