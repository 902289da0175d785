"""
When a task reports back, the scheduler loads all events of its run, in case it must send a callback.

It sends one only for a task that ended without recording a final state, so only those runs need them.
"""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from airflow.models.asset import AssetEvent
from airflow.models.dagrun import DagRun
from airflow.models.taskinstance import TaskInstance
from sqlalchemy import false, select
from sqlalchemy.orm import selectinload

from airflow_asset_link.hooks import listening, selects

if TYPE_CHECKING:
    from airflow.executors.base_executor import BaseExecutor
    from sqlalchemy.orm import ORMExecuteState, Session

_REPORTS_OF_PROGRESS = ("queued", "running")
_STILL_ACTIVE = ("scheduled", "queued", "running", "restarting")


def loading_events_only_for_callbacks(
    session: Session, executor: BaseExecutor
) -> AbstractContextManager[None]:
    ended = {
        getattr(key, "id", None) or _coordinates(key)
        for key, (state, _) in executor.event_buffer.items()
        if state not in _REPORTS_OF_PROGRESS
    }
    loading_tasks = loaded_tasks = False

    def died(task: TaskInstance) -> bool:
        return task.state in _STILL_ACTIVE and (task.id in ended or _coordinates(task) in ended)

    def on_execute(state: ORMExecuteState) -> Any:
        nonlocal loading_tasks, loaded_tasks
        if loading_tasks and _loads_consumed_events(state):
            state.statement = state.statement.where(false())  # type: ignore[attr-defined]
        if loading_tasks or loaded_tasks or not selects(state, TaskInstance, "process_executor_events"):
            return None

        loading_tasks = True
        result = state.invoke_statement().freeze()
        loading_tasks, loaded_tasks = False, True
        tasks = result().scalars().all()
        for run in {task.dag_run for task in tasks}:
            session.expire(run, ["consumed_asset_events"])
        _load_events(session, {task.dag_run.id for task in tasks if died(task)})
        return result()

    return listening(session, "do_orm_execute", on_execute)


def _coordinates(task: object) -> Hashable:
    """Executors name a task by its id, or by these. Other workloads have neither."""
    return tuple(getattr(task, name, None) for name in ("dag_id", "run_id", "task_id"))


def _loads_consumed_events(state: ORMExecuteState) -> bool:
    path = state.loader_strategy_path if state.is_relationship_load else None
    return path is not None and path[-1] is DagRun.consumed_asset_events.property


def _load_events(session: Session, run_ids: set[int]) -> None:
    """Loads them now, not lazily: sending one callback can detach the other tasks from the session."""
    if run_ids:
        events = selectinload(DagRun.consumed_asset_events)
        details = events.selectinload(AssetEvent.asset), events.selectinload(AssetEvent.source_aliases)
        session.scalars(select(DagRun).where(DagRun.id.in_(run_ids)).options(*details)).unique().all()
