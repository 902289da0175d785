"""Ways to watch and steer Airflow's own code for the length of a `with` block."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow.models.dagrun import DagRun
from sqlalchemy import event, false, select

if TYPE_CHECKING:
    from sqlalchemy.orm import ORMExecuteState, Session

_GO_BETWEENS = ("sqlalchemy.", "airflow_asset_link.")


@contextmanager
def wrapping(target: object, method: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Sends calls of one object's method to `wrapper`, with the original as its first argument."""
    original = getattr(target, method)
    was_its_own = method in vars(target)
    setattr(target, method, partial(wrapper, original))
    try:
        yield
    finally:
        if was_its_own:
            setattr(target, method, original)
        else:
            delattr(target, method)


@contextmanager
def listening(session: Session, name: str, listener: Callable[..., Any]) -> Iterator[None]:
    event.listen(session, name, listener)
    try:
        yield
    finally:
        event.remove(session, name, listener)


def selects(state: ORMExecuteState, first_column: object, within: str) -> bool:
    """
    Whether Airflow's function `within` itself issued this query, and it starts with the given model or column.

    Users' code runs on the same session, in listeners and deadlines, and may ask for the same model.
    """
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(_GO_BETWEENS):
        frame = frame.f_back
    if not frame or frame.f_code.co_name != within or not frame.f_globals["__name__"].startswith("airflow."):
        return False
    if not state.is_select or state.is_relationship_load or state.is_column_load:
        return False
    columns = getattr(state.statement, "column_descriptions", None)
    return bool(columns and columns[0]["expr"] is first_column)


def rewriting(
    session: Session, first_column: object, within: str, rewrite: Callable[[Any], Any]
) -> AbstractContextManager[None]:
    def on_execute(state: ORMExecuteState) -> None:
        if selects(state, first_column, within):
            state.statement = rewrite(state.statement)

    return listening(session, "do_orm_execute", on_execute)


def hiding(session: Session, model: Any, within: str) -> AbstractContextManager[None]:
    """Makes one Airflow function's queries for a model find nothing."""
    return rewriting(session, model, within, lambda _: select(model).where(false()))


@contextmanager
def noting_new_runs(session: Session) -> Iterator[list[DagRun]]:
    runs: list[DagRun] = []

    def on_insert(_: Session, instance: object) -> None:
        if isinstance(instance, DagRun):
            runs.append(instance)

    with listening(session, "pending_to_persistent", on_insert):
        yield runs
