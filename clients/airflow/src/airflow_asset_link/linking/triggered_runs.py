"""Asset-triggered runs on Airflow 3.0 to 3.3."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any

from airflow.models.asset import AssetDagRunQueue as Queue
from airflow.models.dagrun import DagRun
from sqlalchemy import select

from airflow_asset_link.compat.feature import FIRST_RUN_HAS_A_FLOOR, Release
from airflow_asset_link.compat.hooks import intercepting, wrapping
from airflow_asset_link.db.routines import CAPPED, UNCONSUMED, WINDOW
from airflow_asset_link.linking.calls import blaming
from airflow_asset_link.linking.caps import Caps
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.linking.turns import Turns

CREATE = "_create_dag_runs_asset_triggered"


def by_what_is_owed(runner: object, linker: Linker, caps: Caps, turns: Turns) -> AbstractContextManager[None]:
    def create_and_link(
        create: Callable[..., None], *, dag_models: Collection[Any], **arguments: Any
    ) -> None:
        dag_models = turns.for_asset_runs(runner, linker.session, dag_models)
        with nullcontext() if linker.shadow else _leaving_the_queue_to_the_routine(linker):
            runs = _create_without_events(linker, create, dag_models, arguments, UNCONSUMED)
        with linker.linking(runs, UNCONSUMED):
            for run in runs:
                turns.note_run(run.dag_id, more=link(run))

    def link(run: DagRun) -> bool:
        catchup, lookback = bool(run.dag.catchup), {"lookback_seconds": linker.lookback_seconds}
        if cap := caps.of(linker, run.dag):
            return linker.link(run, CAPPED, max_events=cap, backlog=catchup, unconsumed=True, **lookback)
        linker.link(run, UNCONSUMED, catchup=catchup, **lookback)
        caps.note_whole_run(linker, run)
        return False

    return wrapping(runner, {CREATE: create_and_link})


def by_window(runner: object, linker: Linker, caps: Caps, release: Release) -> AbstractContextManager[None]:
    def create_and_link(
        create: Callable[..., None], *, dag_models: Collection[Any], **arguments: Any
    ) -> None:
        runs = _create_without_events(linker, create, dag_models, arguments, WINDOW)
        with linker.linking(runs, WINDOW):
            for run in runs:
                linker.link(run, WINDOW, include_backlog=run.dag.catchup or release < FIRST_RUN_HAS_A_FLOOR)
                caps.note_whole_run(linker, run, "a cap needs [asset_link] rule = unconsumed")
            linker.record_runs(runs)

    return wrapping(runner, {CREATE: create_and_link})


def _create_without_events(
    linker: Linker,
    create: Callable[..., None],
    dags: Collection[Any],
    arguments: dict[str, Any],
    routine: str,
) -> list[DagRun]:
    # 3.0 and 3.1 read the queue before they lock the Dag, so another scheduler may have served it.
    if (queued_at := arguments.get("triggered_date_by_dag")) and not linker.shadow:
        of_these_dags = Queue.target_dag_id.in_([dag.dag_id for dag in dags])
        with blaming(routine):
            rows = linker.session.execute(select(Queue.target_dag_id, Queue.created_at).where(of_these_dags))
        queued = {(dag_id, created_at) for dag_id, created_at in rows}
        dags = [dag for dag in dags if (dag.dag_id, queued_at[dag.dag_id]) in queued]
    with linker.hiding_events(CREATE), linker.noting_new_runs() as runs:
        create(dag_models=dags, **arguments)
    return runs


def _leaving_the_queue_to_the_routine(linker: Linker) -> AbstractContextManager[None]:
    """It reads the Dag's rows, and under a cap it may keep them."""
    return intercepting(linker.session, CREATE, Queue.__table__, lambda *_: SimpleNamespace(rowcount=0))
