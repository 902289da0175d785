"""Ways to watch and steer Airflow's own code for the length of a `with` block."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow.models.dagrun import DagRun
from sqlalchemy import event, false, select

if TYPE_CHECKING:
    from sqlalchemy.orm import ORMExecuteState, Session


@contextmanager
def wrapping(target: object, method: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Sends calls of one object's method to `wrapper`, with the original as its first argument."""
    setattr(target, method, partial(wrapper, getattr(target, method)))
    try:
        yield
    finally:
        delattr(target, method)


@contextmanager
def listening(session: Session, name: str, listener: Callable[..., Any]) -> Iterator[None]:
    event.listen(session, name, listener)
    try:
        yield
    finally:
        event.remove(session, name, listener)


def selects(state: ORMExecuteState, first_column: object) -> bool:
    """Whether this is a query that Airflow wrote, and starts with the given model or column."""
    if not state.is_select or state.is_relationship_load or state.is_column_load:
        return False
    columns = getattr(state.statement, "column_descriptions", None)
    return bool(columns and columns[0]["expr"] is first_column)


@contextmanager
def rewriting(session: Session, first_column: object, rewrite: Callable[[Any], Any]) -> Iterator[None]:
    def on_execute(state: ORMExecuteState) -> None:
        if selects(state, first_column):
            state.statement = rewrite(state.statement)

    with listening(session, "do_orm_execute", on_execute):
        yield


@contextmanager
def hiding(session: Session, model: Any) -> Iterator[None]:
    """Makes Airflow's queries for a model find nothing."""
    with rewriting(session, model, lambda _: select(model).where(false())):
        yield


@contextmanager
def noting_new_runs(session: Session) -> Iterator[list[DagRun]]:
    runs: list[DagRun] = []

    def on_insert(_: Session, instance: object) -> None:
        if isinstance(instance, DagRun):
            runs.append(instance)

    with listening(session, "pending_to_persistent", on_insert):
        yield runs
