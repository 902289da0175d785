"""
One list of events. Airflow's own query chooses and orders them, but is asked only for their ids.

Its route then loads the first. That shows which fields this client gets, and whether the database renders an event alike.
"""

from __future__ import annotations

import json
import logging
from array import array
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from airflow import settings
from airflow.models.asset import AssetEvent, association_table
from airflow.models.dagrun import DagRun
from sqlalchemy import select
from sqlalchemy.engine.result import IteratorResult, SimpleResultMetaData
from sqlalchemy.orm import Session, selectinload
from sqlalchemy.orm.attributes import set_committed_value

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import contained
from airflow_asset_link.streaming.middleware import AskAgain
from airflow_asset_link.streaming.renderer import MOST_EVENTS, Renderer, next_size

log = logging.getLogger(__name__)

EVENTS = "asset_events"
_IDS_PER_FETCH = 10_000


class Listing:
    # Airflow is as fast with so many.
    few: int

    def __init__(self, renderer: Renderer, **shape: bool) -> None:
        """`shape` is the routine's arguments that say which API this is."""
        self.is_partial = False
        self._renderer = renderer
        self._shape = {"rest_api": False, "partition_keys": False, "triggering": False, **shape}
        self._ids = array("q")

    def censor(self, events: str) -> str:
        """What the client may see of a JSON array of events."""
        return events

    def run_query(self, session: Session, run: Callable[[Any], Any], query: Any) -> Any:
        with contained("list events by their ids"):
            connection, ids = session.connection(), _ids_of(query)
            found = len(connection.execute(select(ids.subquery()).limit(self.few + 1)).all())
            if not found and _asks_for_events(query):
                return IteratorResult(SimpleResultMetaData(["event"]), iter(())).scalars()
            if found > self.few and self._renderer.is_installed(connection):
                streamed = connection.execute(ids.execution_options(stream_results=True))
                for some in streamed.scalars().partitions(_IDS_PER_FETCH):
                    self._ids.extend(some)
                first = _Only(self._ids[:1]).run_query(session, run, query)
                self.is_partial = True
                return first
        return run(query)

    def complete(self, body: bytes, ask_again: AskAgain) -> Iterator[str]:
        answer = json.loads(body)
        [sample] = answer[EVENTS]
        self._shape["partition_keys"] = "partition_key" in sample
        first, _, _ = self._render(self._ids[:1])
        if _canonical(sample) != _canonical(json.loads(self.censor(first) if first else "[{}]")[0]):
            raise ValueError(f"{self._renderer.routine} and Airflow differ on event {self._ids[0]}")
        return self._pieces(ask_again, has_total="total_entries" in answer)

    def _pieces(self, ask_again: AskAgain, *, has_total: bool) -> Iterator[str]:
        opening, total = f'{{"{EVENTS}":[', 0
        for events, count in self._pages(ask_again):
            if count:
                yield f"{',' if total else opening}{events[1:-1]}"
                total += count
        log.info("%s rendered %d events", self._renderer.routine, total)
        metrics.count("events_rendered", total)
        yield ("" if total else opening) + (f'],"total_entries":{total}}}' if has_total else "]}")

    def _pages(self, ask_again: AskAgain) -> Iterator[tuple[str, int]]:
        """The database renders the next page while this one is sent. An event that is cleaned meanwhile is left out."""
        done, ids = 0, self._ids[:MOST_EVENTS]
        with ThreadPoolExecutor(1, "asset_link_listing") as thread:
            coming = thread.submit(self._render, ids)
            while ids:
                try:
                    events, count, ids_done = coming.result()
                except Exception as failure:  # noqa: BLE001 - Airflow's route may finish the answer
                    self._renderer.report(failure)
                    events, ids_done = None, len(ids)
                done, these = done + ids_done, ids[:ids_done]
                if ids := self._ids[done : done + next_size(len(ids), ids_done)]:
                    coming = thread.submit(self._render, ids)
                if events is None:
                    self._renderer.count_fallback()
                    airflows = json.loads(ask_again(_Only(these)))[EVENTS]
                    yield json.dumps(airflows), len(airflows)
                else:
                    yield self.censor(events), count

    def _render(self, ids: Sequence[int]) -> tuple[str | None, int, int]:
        """Holds a connection for this page only, so a slow client costs the pool nothing."""
        with settings.engine.connect() as connection:
            page = self._renderer.call(connection, {"event_ids": json.dumps(list(ids)), **self._shape})
        return page["events"], page["event_count"], page["ids_done"]


class _Only:
    def __init__(self, event_ids: Sequence[int]) -> None:
        self._event_ids = list(event_ids)

    def run_query(self, session: Session, run: Callable[[Any], Any], query: Any) -> Any:
        is_wanted = AssetEvent.id.in_(self._event_ids)
        if _asks_for_events(query):
            return run(query.limit(None).where(is_wanted))
        # Airflow's own way to load the run's events would read them all.
        dag_run = run(select(DagRun).where(query.whereclause))
        details = selectinload(AssetEvent.asset), selectinload(AssetEvent.created_dagruns)
        events = session.scalars(
            select(AssetEvent).where(is_wanted).order_by(AssetEvent.id).options(*details)
        )
        set_committed_value(dag_run, "consumed_asset_events", events.all())
        return dag_run


def _asks_for_events(query: Any) -> bool:
    """Otherwise it asks for a run, with its events."""
    return query.column_descriptions[0]["expr"] is AssetEvent


def _ids_of(query: Any) -> Any:
    if _asks_for_events(query):
        return query.with_only_columns(AssetEvent.id)
    link, its_id = association_table.c, select(DagRun.id).where(query.whereclause).scalar_subquery()
    return select(link.event_id).where(link.dag_run_id == its_id).order_by(link.event_id)


def _canonical(event: dict[str, Any]) -> str:
    """As text, since Python takes 1, 1.0 and true to be equal. Runs come in no order, and may have moved on."""
    runs = sorted((run["dag_id"], run["run_id"], sorted(run)) for run in event.get("created_dagruns", ()))
    return json.dumps({**event, "created_dagruns": runs}, sort_keys=True)
