"""
Airflow reads each event's asset, aliases and runs with a query of its own.

At the first such query, this loads the same for all of the session's events. Airflow still chooses the events,
and gets the objects that it would have got.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from airflow.models.asset import AssetEvent
from sqlalchemy import select
from sqlalchemy.orm.attributes import set_committed_value

from airflow_asset_link.containment import contained

if TYPE_CHECKING:
    from sqlalchemy.orm import ORMExecuteState, Session

_RELATIONSHIPS = ("asset", "source_aliases", "created_dagruns")
_IDS_PER_QUERY = 1000
# A batch takes two queries.
_FEWEST_WORTH_A_BATCH = 3


def listener() -> Callable[[ORMExecuteState], None]:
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
    for event_id, event in events.items():
        related = [by_id[each] for each in related_ids.get(event_id, ()) if each in by_id]
        set_committed_value(
            event, name, related if relationship.property.uselist else next(iter(related), None)
        )


def _chunks(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    for start in range(0, len(ids), _IDS_PER_QUERY):
        yield ids[start : start + _IDS_PER_QUERY]
