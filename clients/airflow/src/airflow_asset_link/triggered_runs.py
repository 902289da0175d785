"""Asset-triggered runs on Airflow 3.0 to 3.3."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from airflow.models.asset import AssetDagRunQueue as Queue
from sqlalchemy import false, func, select

from airflow_asset_link import metrics
from airflow_asset_link.db.routines import UNCONSUMED, WINDOW
from airflow_asset_link.hooks import noting_new_runs, rewriting, wrapping

if TYPE_CHECKING:
    from datetime import datetime

    from airflow.models.dag import DagModel
    from airflow.models.dagrun import DagRun
    from sqlalchemy.orm import Session

    from airflow_asset_link.linker import Linker
    from airflow_asset_link.release import Release

CREATE = "_create_dag_runs_asset_triggered"
FIND_READY_DAGS = "dags_needing_dagruns"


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
    metrics.gauge("held_dags", len(dag_ids))
    if not dag_ids:
        return nullcontext()
    others = Queue.target_dag_id.not_in(sorted(dag_ids))
    return rewriting(session, Queue, FIND_READY_DAGS, lambda query: query.where(others))


@contextmanager
def holding_all(runner: object, session: Session) -> Iterator[None]:
    def hide(_query: object) -> Any:
        # Here, Airflow's own retries cover a database that is away.
        waiting = select(func.count(Queue.target_dag_id.distinct()))
        metrics.gauge("held_dags", session.connection().scalar(waiting) or 0)
        return select(Queue).where(false())

    # Hidden, these Dags take no turn from timed ones. The second hook holds even if Airflow's query has moved.
    with (
        rewriting(session, Queue, FIND_READY_DAGS, hide),
        wrapping(runner, CREATE, lambda *_, **__: None) if hasattr(runner, CREATE) else nullcontext(),
    ):
        yield


def _linking(runner: object, linker: Linker, link: Callable[[DagRun], None]) -> AbstractContextManager[None]:
    def create_and_link(create: Callable[..., None], **arguments: Any) -> None:
        if (queued_at := arguments.get("triggered_date_by_dag")) and not linker.shadow:
            arguments["dag_models"] = _still_queued(linker.session, arguments["dag_models"], queued_at)
        with linker.hiding_events(CREATE), noting_new_runs(linker.session) as runs:
            create(**arguments)
        for run in runs:
            link(run)

    return wrapping(runner, CREATE, create_and_link)


def _still_queued(session: Session, dags: list[DagModel], queued_at: dict[str, datetime]) -> list[DagModel]:
    """3.0 and 3.1 read the queue before they lock the Dag, so another scheduler may have served it."""
    of_these_dags = Queue.target_dag_id.in_([dag.dag_id for dag in dags])
    rows = session.execute(select(Queue.target_dag_id, Queue.created_at).where(of_these_dags))
    queued = {(dag_id, created_at) for dag_id, created_at in rows}
    return [dag for dag in dags if (dag.dag_id, queued_at[dag.dag_id]) in queued]
