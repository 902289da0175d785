"""
Airflow reads each event's asset, aliases and runs with a query of its own.

At the first such query, this loads the same for all of the session's events. Airflow still chooses the events,
and gets the objects that it would have got.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from airflow import settings
from airflow.models.asset import AssetEvent
from sqlalchemy import event, select
from sqlalchemy.orm import ORMExecuteState, Session
from sqlalchemy.orm.attributes import set_committed_value

from airflow_asset_link.compat.containment import contained
from airflow_asset_link.compat.hooks import PerRequest, around, listening
from airflow_asset_link.options import Options

_RELATIONSHIPS = ("asset", "source_aliases", "created_dagruns")
_IDS_PER_QUERY = 1000
# A batch takes two queries.
_FEWEST_WORTH_A_BATCH = 3
_SENDERS_OF_CALLBACKS = """_maybe_requeue_stuck_ti _process_executor_events _schedule_dag_run
    _purge_task_instances_without_heartbeats _update_dag_run_state_for_paused_dags"""
_UPSTREAM_EVENTS = re.compile(r"GET .*/api/v2/dags/[^/]+/dagRuns/.+/upstreamAssetEvents")


def in_scheduler(runner_class: type, options: Options, _release: object) -> type:
    def in_batches(*args: object, **kwargs: object) -> AbstractContextManager[None]:
        # A method that is given no session takes the thread's.
        given = (each for each in (*args, *kwargs.values()) if isinstance(each, Session))
        return listening(next(given, None) or settings.Session(), "do_orm_execute", _listener())

    for method in _SENDERS_OF_CALLBACKS.split():
        if options.mode == "on" and hasattr(runner_class, method):
            around(runner_class, method, in_batches)
    return runner_class


def in_api_server(app: Any, options: Options, _release: object) -> Any:
    def on_execute(state: ORMExecuteState) -> None:
        if listener := listeners.get():
            listener(state)

    async def middleware(scope: Any, receive: Any, send: Any) -> None:
        is_wanted = _UPSTREAM_EVENTS.fullmatch(f"{scope.get('method')} {scope.get('path')}")
        with listeners.set_to(_listener() if is_wanted else None):
            await app(scope, receive, send)

    listeners = PerRequest(lambda session: event.listen(session, "do_orm_execute", on_execute))
    return middleware if options.mode == "on" else app


def _listener() -> Callable[[ORMExecuteState], None]:
    """For `do_orm_execute`. It stops at its first fault, which would otherwise recur for each event."""
    ready = True

    def on_execute(state: ORMExecuteState) -> None:
        nonlocal ready
        if ready:
            with contained("load events' details in batches"):
                ready = False
                _load_for_the_others(state)
                ready = True

    return on_execute


def _load_for_the_others(state: ORMExecuteState) -> None:
    asking = state.lazy_loaded_from if state.is_select else None
    if asking is None or asking.class_ is not AssetEvent:
        return
    name = state.loader_strategy_path[-1].key  # type: ignore[index, union-attr]
    if name not in _RELATIONSHIPS:
        return
    others = {
        each.key[1][0]: each.obj()  # type: ignore[index]
        for each in state.session.identity_map.all_states()
        if each.class_ is AssetEvent and name not in each.dict and each is not asking
    }
    if len(others) >= _FEWEST_WORTH_A_BATCH:
        load(state.session, others, name)


def load(session: Session, events: dict[int, Any], name: str) -> None:
    """Fills in one relationship of the events, which are given by id."""
    relationship = getattr(AssetEvent, name)
    model = relationship.property.mapper.class_
    related_ids = defaultdict(list)
    for ids in _chunks(sorted(events)):
        pairs = select(AssetEvent.id, model.id).join(relationship).where(AssetEvent.id.in_(ids))
        for event_id, related_id in session.execute(pairs).all():
            related_ids[event_id].append(related_id)

    by_id = {
        each.id: each
        for ids in _chunks(list(set().union(*related_ids.values())))
        for each in session.scalars(select(model).where(model.id.in_(ids))).unique()
    }
    for event_id, each_event in events.items():
        related = [by_id[each] for each in related_ids.get(event_id, ()) if each in by_id]
        value = related if relationship.property.uselist else next(iter(related), None)
        set_committed_value(each_event, name, value)


def _chunks(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    for start in range(0, len(ids), _IDS_PER_QUERY):
        yield ids[start : start + _IDS_PER_QUERY]
