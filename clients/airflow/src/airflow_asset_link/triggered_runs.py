"""Asset-triggered runs on Airflow 3.0 to 3.3."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from airflow.models.asset import AssetDagRunQueue
from sqlalchemy import select

from airflow_asset_link.hooks import hiding, noting_new_runs, rewriting, wrapping
from airflow_asset_link.routines import UNCONSUMED, WINDOW

if TYPE_CHECKING:
    from datetime import datetime

    from airflow.models.dagrun import DagRun
    from sqlalchemy.orm import Session

    from airflow_asset_link.linker import Linker
    from airflow_asset_link.release import Release


def by_window(runner: object, linker: Linker, release: Release) -> AbstractContextManager[None]:
    def link(run: DagRun) -> None:
        include_backlog = bool(run.dag.catchup) or not release.backlog_follows_catchup
        linker.link(run, WINDOW, include_backlog=include_backlog)

    return _linking(runner, linker, link)


def by_unconsumed(runner: object, linker: Linker, lookback_seconds: int) -> AbstractContextManager[None]:
    def link(run: DagRun) -> None:
        linker.link(run, UNCONSUMED, catchup=bool(run.dag.catchup), lookback_seconds=lookback_seconds)

    return _linking(runner, linker, link)


def holding(session: Session, dag_ids: Collection[str]) -> AbstractContextManager[None]:
    """Hides these Dags' queue rows, so that their events wait and other Dags get their turn."""
    others = AssetDagRunQueue.target_dag_id.not_in(sorted(dag_ids))
    return rewriting(session, AssetDagRunQueue, lambda query: query.where(others))


def holding_all(session: Session) -> AbstractContextManager[None]:
    return hiding(session, AssetDagRunQueue)


def _linking(runner: object, linker: Linker, link: Callable[[DagRun], None]) -> AbstractContextManager[None]:
    def create_and_link(create: Callable[..., None], **arguments: Any) -> None:
        if (queued_at := arguments.get("triggered_date_by_dag")) and not linker.shadow:
            arguments["dag_models"] = [
                dag
                for dag in arguments["dag_models"]
                if _is_still_queued(linker.session, dag.dag_id, queued_at[dag.dag_id])
            ]
        with linker.hiding_events(), noting_new_runs(linker.session) as runs:
            create(**arguments)
        for run in runs:
            link(run)

    return wrapping(runner, "_create_dag_runs_asset_triggered", create_and_link)


def _is_still_queued(session: Session, dag_id: str, queued_at: datetime) -> bool:
    """3.0 and 3.1 read the queue before they lock the Dag, so another scheduler may have served it."""
    times = select(AssetDagRunQueue.created_at).where(AssetDagRunQueue.target_dag_id == dag_id)
    return queued_at in session.scalars(times).all()
