"""
The scheduler loads a run's events wherever it may have to send a callback, which is at each task's every report.

These hooks withhold the events unless a callback or a listener may read them.
"""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from airflow.listeners.listener import get_listener_manager
from airflow.models.dagrun import DagRun
from airflow.models.taskinstance import TaskInstance
from sqlalchemy import false
from sqlalchemy.orm import ORMExecuteState, Session
from sqlalchemy.orm.attributes import set_committed_value

from airflow_asset_link.batching import event_batches
from airflow_asset_link.compat.containment import contained
from airflow_asset_link.compat.feature import Release
from airflow_asset_link.compat.hooks import around, intercepting, listening
from airflow_asset_link.options import Options

_EVENTS = "consumed_asset_events"
_FIND_SILENT_TASKS = "_find_task_instances_without_heartbeats"
_REPORTS_OF_PROGRESS = ("queued", "running")
_STILL_ACTIVE = ("scheduled", "queued", "running", "restarting")
# Airflow 3.0's serialized tasks have the callbacks, and later ones only say whether there are any.
_CALLBACKS = ("on_failure_callback", "on_retry_callback")
_READERS_OF_EVENTS = (*_CALLBACKS, *(f"has_{name}" for name in _CALLBACKS), "email")


def attach(runner_class: type, options: Options, release: Release) -> type:
    def on_missed_heartbeats(runner: Any, *, session: Session) -> AbstractContextManager[None]:
        # Airflow builds a request for every such task, and before 3.2 that loads whatever the run lacks.
        return _withholding(
            runner, session, _FIND_SILENT_TASKS, lambda _: True, stay_empty=release < (3, 2, 0)
        )

    if options.mode == "on":
        around(runner_class, "_process_executor_events", _on_task_reports)
        around(runner_class, _FIND_SILENT_TASKS, on_missed_heartbeats)
        around(runner_class, "_schedule_dag_run", _on_scheduling)
    return runner_class


def _on_task_reports(runner: Any, executor: Any, session: Session) -> AbstractContextManager[None]:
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
    Lets the query for tasks in Airflow's function `within` load only the events that may be read.

    The other runs load theirs if asked, unless they are to `stay_empty`.
    """

    def load_tasks(scalars: Callable[[Any], Any], query: Any) -> Any:
        with contained("withhold events from tasks' runs"):
            with _blanking_events(session, lambda: True) as blanked:
                result = session.execute(query).freeze()
            # Before 3.0.5 Airflow asks for none.
            if blanked:
                hand_out(result().scalars().all())
            return result().scalars()
        # Airflow's own query fills in what has been expired.
        return scalars(query)

    def hand_out(tasks: Any) -> None:
        runs = {task.dag_run for task in tasks}
        for run in runs:
            session.expire(run, [_EVENTS])
        # Now, and for every dead task: one callback or listener can detach them all from the session.
        dead = list(filter(died, tasks))
        is_read = _is_listened_to("on_task_instance_failed") or any(
            _has_callback(runner, session, each) for each in dead
        )
        wanted = {task.dag_run for task in dead if is_read}
        events = {event.id: event for run in wanted for event in run.consumed_asset_events}
        for name in ("asset", "source_aliases"):
            # Whatever Airflow's query asked for has come with them.
            event_batches.load(
                session, {key: each for key, each in events.items() if name not in vars(each)}, name
            )
        for run in runs - wanted if stay_empty else ():
            set_committed_value(run, _EVENTS, [])

    return intercepting(session, within, TaskInstance, load_tasks)


@contextmanager
def _on_scheduling(_runner: object, dag_run: DagRun, session: Session) -> Iterator[None]:
    """Before 3.4, a run that times out gets a callback request even if its Dag has no callback."""
    now = time.time()

    def times_out_unread() -> bool:
        timeout = dag_run.dag and dag_run.dag.dagrun_timeout
        has_timed_out = timeout and dag_run.start_date and (dag_run.start_date + timeout).timestamp() < now
        return bool(
            has_timed_out
            and not dag_run.dag.has_on_failure_callback
            and not _is_listened_to("on_dag_run_failed")
        )

    with _blanking_events(session, times_out_unread) as blanked:
        yield
    if blanked and dag_run in session:
        session.expire(dag_run, [_EVENTS])


@contextmanager
def _blanking_events(session: Session, applies: Callable[[], bool]) -> Iterator[list[ORMExecuteState]]:
    """Makes loads of runs' events find nothing, and lists them."""
    blanked: list[ORMExecuteState] = []

    def on_execute(state: ORMExecuteState) -> None:
        with contained("withhold a run's events"):
            if _loads_events(state) and applies():
                state.statement = state.statement.where(false())  # type: ignore[attr-defined]
                blanked.append(state)

    with listening(session, "do_orm_execute", on_execute):
        yield blanked


def _is_listened_to(hook: str) -> bool:
    return bool(getattr(get_listener_manager().hook, hook).get_hookimpls())


def _has_callback(runner: Any, session: Session, task: TaskInstance) -> bool:
    dag_bag = runner.scheduler_dag_bag
    find_dag = getattr(dag_bag, "get_dag_for_run", None) or dag_bag.get_dag
    dag = find_dag(dag_run=task.dag_run, session=session)
    if dag is None or task.task_id not in dag.task_dict:
        return True
    return any(getattr(dag.task_dict[task.task_id], name, None) for name in _READERS_OF_EVENTS)


def _coordinates(task: object) -> Hashable:
    """Executors name a task by its id, or by these. Other workloads have neither."""
    return tuple(getattr(task, name, None) for name in ("dag_id", "run_id", "task_id"))


def _loads_events(state: ORMExecuteState) -> bool:
    path = state.loader_strategy_path if state.is_relationship_load else None
    return path is not None and path[-1] is DagRun.consumed_asset_events.property
