"""Asset-triggered runs on Airflow 3.0 to 3.3."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from typing import Any

from airflow.models.asset import AssetDagRunQueue as Queue
from airflow.models.dagrun import DagRun
from sqlalchemy import false, select, update
from sqlalchemy.orm import Session

from airflow_asset_link.compat.feature import BACKLOG_FOLLOWS_CATCHUP, Release
from airflow_asset_link.compat.hooks import intercepting, listening, wrapping
from airflow_asset_link.db.routines import CAPPED, UNCONSUMED, WINDOW
from airflow_asset_link.linking.caps import Caps
from airflow_asset_link.linking.holding import CREATE
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.options import Options


@contextmanager
def by_rule(runner: object, linker: Linker, caps: Caps, options: Options, release: Release) -> Iterator[None]:
    session, unconsumed = linker.session, options.rule == "unconsumed"

    def link(run: DagRun, max_events: int = 0) -> bool:
        backlog = bool(run.dag.catchup) or (not unconsumed and release < BACKLOG_FOLLOWS_CATCHUP)
        lookback = {"lookback_seconds": options.lookback_seconds}
        if max_events:
            return linker.link(
                run, CAPPED, max_events=max_events, backlog=backlog, unconsumed=unconsumed, **lookback
            )
        if unconsumed:
            return linker.link(run, UNCONSUMED, catchup=backlog, **lookback)
        return linker.link(run, WINDOW, include_backlog=backlog)

    def link_before_clearing(execute: Callable[[Any], Any], clearing: Any) -> Any:
        """Airflow has just made a run. The unconsumed rule reads the Dag's queue rows, and a cap may keep them."""
        max_events = caps.of(linker, runs[-1].dag)
        if not (unconsumed or max_events):
            return execute(clearing)
        # Once written to, the rows make a producer wait, and then queue its event anew.
        rows = update(Queue.__table__).where(clearing.whereclause)
        session.connection().execute(rows.values(created_at=Queue.created_at))
        run = runs.pop()
        more = link(run, max_events)
        caps.note(run.dag_id, more=more)
        nothing = clearing.where(false()).execution_options(synchronize_session=False)
        return execute(nothing if more else clearing)

    def link_the_others(*_: object) -> None:
        while runs:
            run = runs.pop(0)
            # Airflow's own retry may have rolled it back.
            if run in session and run.run_type == "asset_triggered" and not _is_partitioned(run):
                link(run)

    def create_and_link(create: Callable[..., None], *, dag_models: list[Any], **arguments: Any) -> None:
        if (queued_at := arguments.get("triggered_date_by_dag")) and not linker.shadow:
            dag_models = _still_queued(session, dag_models, queued_at)
        with (
            linker.hiding_events(CREATE),
            intercepting(session, CREATE, Queue.__table__, link_before_clearing),
        ):
            create(dag_models=caps.with_room(session, dag_models), **arguments)
        link_the_others()

    with (
        linker.noting_new_runs() as runs,
        wrapping(runner, {CREATE: create_and_link}),
        # By whatever way a run has come about, it is not committed with Airflow's window.
        listening(session, "before_commit", link_the_others) if unconsumed else nullcontext(),
    ):
        yield


def _is_partitioned(run: DagRun) -> bool:
    return getattr(run, "partition_key", None) is not None


def _still_queued(session: Session, dags: list[Any], queued_at: dict[str, datetime]) -> list[Any]:
    """3.0 and 3.1 read the queue before they lock the Dag, so another scheduler may have served it."""
    of_these_dags = Queue.target_dag_id.in_([dag.dag_id for dag in dags])
    rows = session.execute(select(Queue.target_dag_id, Queue.created_at).where(of_these_dags))
    queued = {(dag_id, created_at) for dag_id, created_at in rows}
    return [dag for dag in dags if (dag.dag_id, queued_at[dag.dag_id]) in queued]
