"""
One task's start. Airflow's route does all its work, but loads only one of the run's events.

That one shows which fields this worker's version gets, and whether the database renders an event as Airflow does.
"""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from airflow.models.asset import AssetEvent, association_table
from airflow.models.dagrun import DagRun
from sqlalchemy import func, select
from sqlalchemy.orm import Session, with_loader_criteria
from starlette.types import ASGIApp

from airflow_asset_link.compat import metrics
from airflow_asset_link.db.routines import EVENTS_JSON
from airflow_asset_link.options import Options
from airflow_asset_link.streaming.middleware import Route, Streaming
from airflow_asset_link.streaming.renderer import Renderer
from airflow_asset_link.task_start import TASK_START
from airflow_asset_link.task_start.pages import FIRST_PAGE, Page, Run, page_of, pages_after

log = logging.getLogger(__name__)

_EVENTS = "consumed_asset_events"
_CLOSING = "]}}"
_ROUTE = Route(r"PATCH .*/execution/task-instances/[^/]+/run", "ti_run", "scalars", DagRun)


def attach(app: ASGIApp, options: Options, _release: object) -> ASGIApp:
    renderer, shadow = Renderer(TASK_START, EVENTS_JSON, options), options.mode == "shadow"
    compare = TaskStart.compare if shadow else None
    return Streaming(app, _ROUTE, renderer, lambda: TaskStart(renderer, shadow=shadow), compare)


class TaskStart:
    _run: Run
    _first: Page
    _total: int

    def __init__(self, renderer: Renderer, *, shadow: bool) -> None:
        self.is_partial = False
        self._renderer = renderer
        self._shadow = shadow

    def run_query(self, session: Session, run: Callable[[Any], Any], query: Any) -> Any:
        return run(self._narrow(session, query))

    def _narrow(self, session: Session, query: Any) -> Any:
        """Renders the first page, and returns Airflow's query for the run, cut down to one event if it can be."""
        try:
            if self._render_first_page(session, query) and not self._shadow:
                only_one = AssetEvent.id == self._first.last_event_id
                return query.options(with_loader_criteria(AssetEvent, only_one))
        except Exception as failure:  # noqa: BLE001 - Airflow's query is still as it was
            self.is_partial = False
            self._renderer.report(failure)
        return query

    def _render_first_page(self, session: Session, query: Any) -> bool:
        connection = session.connection()
        with connection.begin_nested():
            if not self._renderer.is_installed(connection):
                return False
            its_run = select(DagRun.id, DagRun.dag_id, DagRun.run_id).where(query.whereclause)
            self._run = Run(*connection.execute(its_run).one())
            self._first = first = page_of(self._renderer, connection, self._run, 0, FIRST_PAGE, True)
            links = select(func.count()).where(association_table.c.dag_run_id == self._run.id)
            self._total = connection.execute(links).scalar_one() if first.more else first.event_count
        if first.events is None:
            log.warning("%s cannot render an event of %s, so Airflow loads them", EVENTS_JSON, self._run)
            self._renderer.count_fallback()
        self.is_partial = first.events is not None and self._total > 1
        return self.is_partial

    def complete(self, answer: bytes, _ask_again: object) -> Iterator[str]:
        context = json.loads(answer)
        run = context.pop("dag_run")
        # The oldest workers get no events.
        if _EVENTS not in run:
            return iter([answer.decode()])
        [sample] = run.pop(_EVENTS)
        events = self._first_events_like([sample])
        alike = (each for each in events if each["timestamp"] == sample["timestamp"])
        if _canonical(sample) not in map(_canonical, alike):
            raise ValueError(f"{EVENTS_JSON} and Airflow differ on event {self._first.last_event_id}")
        # With the events last, the place for more is known without a search through users' text.
        whole = json.dumps({**context, "dag_run": {**run, _EVENTS: events}}, allow_nan=False)
        return self._pieces(whole.removesuffix(_CLOSING), "partition_key" in events[0])

    def _pieces(self, opening: str, partition_keys: bool) -> Iterator[str]:
        yield opening
        count = self._first.event_count
        for page in pages_after(self._renderer, self._first, self._run, partition_keys):
            if page.event_count and page.events:
                count += page.event_count
                yield f",{page.events[1:-1]}"
        if count != self._total:
            raise ValueError(f"{self._run} had {self._total} events, and {count} were still there to be sent")
        log.info("%s rendered %d events for a task in %s", EVENTS_JSON, count, self._run)
        metrics.count("events_rendered", count)
        yield _CLOSING

    def compare(self, answer: bytes) -> None:
        """For shadow mode. Airflow gives events in no set order."""
        airflows = json.loads(answer)["dag_run"].get(_EVENTS)
        if airflows is None:
            return
        events = self._first_events_like(airflows)
        ours, theirs = Counter(map(_canonical, events)), Counter(map(_canonical, airflows))
        for page in pages_after(self._renderer, self._first, self._run, "partition_key" in events[0]):
            ours.update(map(_canonical, json.loads(page.events or "[]")))
        if ours == theirs:
            log.info(
                "Shadow: %s agrees with Airflow on the %d events of %s", EVENTS_JSON, len(airflows), self._run
            )
            return
        metrics.count("shadow_differences", routine=EVENTS_JSON)
        message = "Shadow: %s differs from Airflow on %s: it would add %d events and leave out %d"
        log.warning(
            message, EVENTS_JSON, self._run, sum((ours - theirs).values()), sum((theirs - ours).values())
        )

    def _first_events_like(self, airflows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        events: list[dict[str, Any]] = json.loads(self._first.events or "[]")
        if not any("partition_key" in each for each in airflows):
            for event in events:
                del event["partition_key"]
        return events


def _canonical(event: dict[str, Any]) -> str:
    """As text, since Python takes 1, 1.0 and true to be equal."""
    aliases = sorted(event["source_aliases"], key=lambda alias: alias["name"])
    return json.dumps({**event, "source_aliases": aliases}, sort_keys=True)
