"""A run's events as JSON, a page at a time."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from typing import NamedTuple

from airflow import settings
from airflow.api_fastapi.execution_api.datamodels.taskinstance import AssetEventDagRunReference
from airflow.models.asset import AssetEvent, association_table
from airflow.utils.session import create_session
from sqlalchemy import select
from sqlalchemy.engine import Connection
from sqlalchemy.orm import selectinload

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.lookout import Lookout
from airflow_asset_link.db.routines import EVENTS_JSON
from airflow_asset_link.options import Options
from airflow_asset_link.task_start import TASK_START

log = logging.getLogger(__name__)

MOST_EVENTS = 1000


class Run(NamedTuple):
    id: int
    dag_id: str
    run_id: str

    def __str__(self) -> str:
        return f"run {self.run_id} of Dag {self.dag_id}"


class Page(NamedTuple):
    events: str | None
    event_count: int
    last_event_id: int
    more: bool


class Renderer:
    """Calls the routine. Requests' threads share one, so it remembers nothing of one run's faults."""

    def __init__(self, options: Options) -> None:
        self._recheck_seconds, self._next_complaint = options.recheck_seconds, time.monotonic()
        self._lookout = Lookout({EVENTS_JSON}, options, TASK_START.instead)

    def may_be_installed(self) -> bool:
        return EVENTS_JSON in self._lookout.routines.installed or self._lookout.is_due()

    def is_installed(self, connection: Connection) -> bool:
        if self._lookout.is_due():
            self._lookout.look(connection)
        found = EVENTS_JSON in self._lookout.routines.installed
        metrics.gauge("api_server_active", int(found))
        return found

    def report(self, failure: Exception) -> None:
        metrics.count("failures", routine=EVENTS_JSON)
        metrics.count("fallbacks", routine=EVENTS_JSON)
        metrics.gauge("api_server_active", 0)
        self._lookout.next_look = time.monotonic()  # It may have gone.
        if time.monotonic() >= self._next_complaint:
            self._next_complaint = time.monotonic() + self._recheck_seconds
            log.error("%s. Airflow renders those events itself", describe(failure))

    def page(self, connection: Connection, run: Run, after: int, size: int, keys: bool) -> Page:
        arguments = {
            "dag_run_id": run.id,
            "after_event_id": after,
            "max_events": size,
            "partition_keys": keys,
        }
        return Page(**self._lookout.routines.call(connection, EVENTS_JSON, run.dag_id, arguments))

    def pages_after(self, page: Page, run: Run, partition_keys: bool) -> Iterator[Page]:
        """Holds no connection between pages, so a slow worker costs the pool nothing."""
        while page.more:
            # A page that large events cut short was rendered in full, so the next one asks for fewer.
            after, size = page.last_event_id, min(2 * page.event_count, MOST_EVENTS)
            try:
                with settings.engine.connect() as connection:
                    page = self.page(connection, run, after, size, partition_keys)
            except Exception as failure:  # noqa: BLE001 - Airflow's models may finish the answer
                self.report(failure)
                page = _page_by_airflow(run, after, size, partition_keys)
            if not page.events:
                metrics.count("fallbacks", routine=EVENTS_JSON)
                page = _page_by_airflow(run, after, size, partition_keys)
            yield page


def _page_by_airflow(run: Run, after: int, size: int, partition_keys: bool) -> Page:
    """Once an answer has begun, it is too late for Airflow's route, but not for its models."""
    link = association_table.c
    query = (
        select(AssetEvent)
        .join(association_table, link.event_id == AssetEvent.id)
        .where(link.dag_run_id == run.id, link.event_id > after)
        .order_by(link.event_id)
        .limit(size)
        .options(selectinload(AssetEvent.asset), selectinload(AssetEvent.source_aliases))
    )
    model, left_out = AssetEventDagRunReference, set() if partition_keys else {"partition_key"}
    with create_session(scoped=False) as session:
        events = session.scalars(query).all()
        rendered = ",".join(model.model_validate(each).model_dump_json(exclude=left_out) for each in events)
        return Page(f"[{rendered}]", len(events), events[-1].id if events else after, len(events) == size)
