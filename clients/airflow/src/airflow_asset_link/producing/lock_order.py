"""
One order for a producer's locks: on MySQL its consumers' rows in `dag`, and then on both servers queue rows by asset and Dag.

Airflow takes the same locks in the order of sets. InnoDB also writes a queue row before its foreign key locks the
Dag, while the scheduler locks the Dag first. Either deadlocks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timezone
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from airflow.models.asset import AssetDagRunQueue as Queue
from airflow.models.dag import DagModel
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from airflow_asset_link.compat.containment import contained
from airflow_asset_link.compat.hooks import Wrapper, listening


class _Row(NamedTuple):
    session: Session
    dag: DagModel
    write: Callable[[list[DagModel], Session], None]
    # When Airflow would have written it. That time ends the window of the run that follows.
    created_at: datetime


# By asset id and Dag id.
_Rows = dict[tuple[int, str], _Row]

_put_off: ContextVar[_Rows | None] = ContextVar("put_off", default=None)


def queue_at_the_end(register: Wrapper, *args: Any, **kwargs: Any) -> Any:
    """A task may emit to several assets, and only after its last event are all the rows known."""
    rows: _Rows = {}
    token = _put_off.set(rows)
    try:
        result = register(*args, **kwargs)
    except SQLAlchemyError:
        raise
    except Exception:
        # Older releases fail the task, as for an inactive outlet, and yet commit the events that came before.
        _write(rows)
        raise
    finally:
        _put_off.reset(token)
    _write(rows)
    return result


def queue_in_order(
    write: Wrapper, manager: type, asset_id: int, dags_to_queue: Iterable[DagModel], session: Session
) -> None:
    put_off, now = _put_off.get(), datetime.now(timezone.utc)
    rows = {} if put_off is None else put_off
    for dag in dags_to_queue:
        row = _Row(session, dag, partial(write, manager, asset_id), now)
        rows.setdefault((asset_id, dag.dag_id), row)
    if put_off is None:
        _write(rows)


def _write(rows: _Rows) -> None:
    if not rows:
        return
    session = next(iter(rows.values())).session
    if session.get_bind().dialect.name == "mysql":
        with contained("lock Dags before their queue rows"):
            rows = _missing(session, rows)
            _lock_dags(session, {dag_id for _, dag_id in rows})

    for (_, created_at), keys in groupby(sorted(rows), lambda key: (key[0], rows[key].created_at)):
        together = [rows[key] for key in keys]
        with _stamping(session, created_at):
            together[0].write([row.dag for row in together], session)


@contextmanager
def _stamping(session: Session, created_at: datetime) -> Iterator[None]:
    """Airflow writes queue rows as objects on MySQL, and with one statement on PostgreSQL."""

    def stamp_object(_session: Session, new: object) -> None:
        if isinstance(new, Queue):
            new.created_at = created_at

    def stamp_statement(state: Any) -> None:
        if state.is_insert and state.statement.table.name == Queue.__tablename__:
            state.statement = state.statement.values(created_at=created_at)

    with (
        listening(session, "transient_to_pending", stamp_object),
        listening(session, "do_orm_execute", stamp_statement),
    ):
        yield


def _missing(session: Session, rows: _Rows) -> _Rows:
    """Airflow locks nothing for a row that is there. Nor may we, since the scheduler skips a Dag that is locked."""
    assets = {asset_id for asset_id, _ in rows}
    queued = session.execute(select(Queue.asset_id, Queue.target_dag_id).where(Queue.asset_id.in_(assets)))
    return {key: rows[key] for key in rows.keys() - set(map(tuple, queued))}


def _lock_dags(session: Session, dag_ids: set[str]) -> None:
    if dag_ids:
        dags = select(DagModel.dag_id).where(DagModel.dag_id.in_(dag_ids)).order_by(DagModel.dag_id)
        # A shared lock through any other index would leave the row itself free.
        session.execute(dags.with_hint(DagModel, "FORCE INDEX (PRIMARY)").with_for_update(read=True)).all()
