"""Asset-triggered runs on Airflow 3.0 to 3.3."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any

from airflow.models.asset import AssetDagRunQueue as Queue
from airflow.models.dagrun import DagRun
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from airflow_asset_link.compat.feature import BACKLOG_FOLLOWS_CATCHUP, Release
from airflow_asset_link.compat.hooks import intercepting, listening, wrapping
from airflow_asset_link.db.routines import UNCONSUMED, WINDOW
from airflow_asset_link.linking.holding import CREATE
from airflow_asset_link.linking.linker import Linker


def by_window(runner: object, linker: Linker, release: Release) -> AbstractContextManager[object]:
    def link(run: DagRun) -> None:
        include_backlog = bool(run.dag.catchup) or release < BACKLOG_FOLLOWS_CATCHUP
        linker.link(run, WINDOW, include_backlog=include_backlog)

    return _linking(runner, linker, link)


@contextmanager
def by_unconsumed(runner: object, linker: Linker, lookback_seconds: int) -> Iterator[None]:
    session = linker.session

    def link(run: DagRun) -> None:
        linker.link(run, UNCONSUMED, catchup=bool(run.dag.catchup), lookback_seconds=lookback_seconds)

    def link_before_clearing(execute: Callable[[Any], Any], clearing: Any) -> Any:
        """The rule reads the queue rows. Once written to, they make a producer wait, and then queue anew."""
        rows = update(Queue.__table__).where(clearing.whereclause)
        session.connection().execute(rows.values(created_at=Queue.created_at))
        link_new_runs()
        return execute(clearing)

    with (
        _linking(runner, linker, link) as link_new_runs,
        intercepting(session, CREATE, Queue.__table__, link_before_clearing),
        # By whatever way a run has come about, it is not committed with Airflow's window.
        listening(session, "before_commit", lambda _: link_new_runs()),
    ):
        yield


@contextmanager
def _linking(runner: object, linker: Linker, link: Callable[[DagRun], None]) -> Iterator[Callable[[], None]]:
    def link_new_runs() -> None:
        while runs:
            run = runs.pop(0)
            # Airflow's own retry may have rolled it back.
            if run in linker.session and run.run_type == "asset_triggered" and not _is_partitioned(run):
                link(run)

    def create_and_link(create: Callable[..., None], **arguments: Any) -> None:
        if (queued_at := arguments.get("triggered_date_by_dag")) and not linker.shadow:
            arguments["dag_models"] = _still_queued(linker.session, arguments["dag_models"], queued_at)
        with linker.hiding_events(CREATE):
            create(**arguments)
        link_new_runs()

    with linker.noting_new_runs() as runs, wrapping(runner, {CREATE: create_and_link}):
        yield link_new_runs


def _is_partitioned(run: DagRun) -> bool:
    return getattr(run, "partition_key", None) is not None


def _still_queued(session: Session, dags: list[Any], queued_at: dict[str, datetime]) -> list[Any]:
    """3.0 and 3.1 read the queue before they lock the Dag, so another scheduler may have served it."""
    of_these_dags = Queue.target_dag_id.in_([dag.dag_id for dag in dags])
    rows = session.execute(select(Queue.target_dag_id, Queue.created_at).where(of_these_dags))
    queued = {(dag_id, created_at) for dag_id, created_at in rows}
    return [dag for dag in dags if (dag.dag_id, queued_at[dag.dag_id]) in queued]
