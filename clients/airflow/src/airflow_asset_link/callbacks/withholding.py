"""A run's events stay in the database, unless users' code, such as a listener, reads them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import Any

from airflow.api_fastapi.execution_api.datamodels.taskinstance import AssetEventDagRunReference
from airflow.models.asset import AssetEvent, association_table
from airflow.models.dagrun import DagRun
from airflow.utils.session import create_session
from sqlalchemy import inspect, select
from sqlalchemy.orm import ORMExecuteState, Session, selectinload
from sqlalchemy.orm.attributes import set_committed_value
from sqlalchemy.orm.base import PASSIVE_NO_RESULT, SQL_OK

from airflow_asset_link.compat.containment import contained
from airflow_asset_link.compat.feature import CALLBACKS_SHARE_A_TABLE, Release
from airflow_asset_link.compat.hooks import find_no_events, listening

_EVENTS = "consumed_asset_events"


class Withheld(list[Any]):
    """Stands for a run's events in a request, which are loaded only if users' code, such as a sink, reads them."""

    def __init__(self, dag_run_id: int) -> None:
        self.dag_run_id = dag_run_id

    @cached_property
    def loaded(self) -> list[Any]:
        return as_in_a_request(self.dag_run_id, None)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.loaded)

    def __len__(self) -> int:
        return len(self.loaded)

    def __getitem__(self, place: Any) -> Any:
        return self.loaded[place]


def deferring_events(session: Session, query: Any) -> Any:
    """Runs a query for tasks or runs. The events that it asks for are loaded only once they are read."""
    blanked: list[ORMExecuteState] = []

    def blank(state: ORMExecuteState) -> None:
        if find_no_events(state):
            blanked.append(state)

    with listening(session, "do_orm_execute", blank):
        result = session.execute(query).freeze()
    # Before 3.0.5 Airflow asks for none.
    for found in result().scalars() if blanked else ():
        _defer(found if isinstance(found, DagRun) else found.dag_run)
    return result()


def would_be_read(run: object, release: Release) -> bool:
    """Whether Airflow's model of the run gets its events. Later releases give it only those that a query asked for."""
    if not isinstance(run, DagRun):
        return False
    return release < CALLBACKS_SHARE_A_TABLE or _EVENTS in inspect(run).callables


def without_events(run: Any, build: Callable[[], Any]) -> Any:
    """`build` makes Airflow's model of the run. That is returned with its events withheld, unless they are loaded already."""
    is_emptied = False
    with contained("withhold a run's events"):
        if _EVENTS not in vars(run):
            set_committed_value(run, _EVENTS, [])
            is_emptied = True
    if not is_emptied:
        _ = run.consumed_asset_events
        return build()
    try:
        model = build()
    finally:
        _defer(run)
    if _may_have_events(run):
        model.consumed_asset_events = Withheld(run.id)
    return model


def as_in_a_request(dag_run_id: int, session: Session | None) -> list[Any]:
    return [AssetEventDagRunReference.model_validate(each) for each in _load_events(dag_run_id, session)]


def _load_events(dag_run_id: int, session: Session | None) -> list[AssetEvent]:
    query = (
        select(AssetEvent)
        .join(association_table, association_table.c.event_id == AssetEvent.id)
        .where(association_table.c.dag_run_id == dag_run_id)
        .options(selectinload(AssetEvent.asset), selectinload(AssetEvent.source_aliases))
    )
    with nullcontext(session) if session else create_session(scoped=False) as reader:
        return list(reader.scalars(query))


def _may_have_events(run: DagRun) -> bool:
    """Most runs have none, and one probe then spares them the routine."""
    link, session = association_table.c, inspect(run).session
    a_link = select(link.event_id).where(link.dag_run_id == run.id).limit(1)
    return not session or session.connection().execute(a_link).first() is not None


def _defer(run: DagRun) -> None:
    """SQLAlchemy's own lazy load would fail once the run has left its session, as it does when a callback is sent."""
    vars(run).pop(_EVENTS, None)
    state = inspect(run)
    state.callables = {**dict(state.callables), _EVENTS: _load_when_read}


def _load_when_read(state: Any, passive: int) -> object:
    return _load_events(state.identity[0], state.session) if passive & SQL_OK else PASSIVE_NO_RESULT
