"""A run's events as JSON, a page at a time."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from airflow import settings
from airflow.api_fastapi.execution_api.datamodels import taskinstance as datamodels
from airflow.models.asset import AssetEvent, association_table
from airflow.models.base import metadata
from airflow.utils.session import create_session
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from airflow_asset_link import metrics
from airflow_asset_link.containment import describe
from airflow_asset_link.db.routines import EVENTS_JSON, REMEDY, Routines

if TYPE_CHECKING:
    from sqlalchemy.engine import Connection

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
    """Calls the routine, for as long as it is there and works. Requests' threads share one."""

    def __init__(self, recheck_seconds: int) -> None:
        self._recheck_seconds = recheck_seconds
        self._routines = Routines()
        self._found: bool | None = None
        self._resting_until = self._next_check = time.monotonic()

    def is_resting(self) -> bool:
        return time.monotonic() < self._resting_until

    def is_installed(self, connection: Connection) -> bool:
        if time.monotonic() >= self._next_check:
            self._routines = Routines.find(connection, metadata.schema)
            self._report(EVENTS_JSON in self._routines.installed)
            self._next_check = time.monotonic() + self._recheck_seconds
            if not self._found:
                self._resting_until = self._next_check
        return bool(self._found)

    def require_routine(self) -> None:
        with settings.engine.connect() as connection:
            if not self.is_installed(connection):
                raise ValueError(f"cannot find {EVENTS_JSON}; {REMEDY}")

    def set_aside(self, failure: Exception) -> None:
        self._resting_until = self._next_check = time.monotonic() + self._recheck_seconds
        metrics.count("failures", routine=EVENTS_JSON)
        metrics.gauge("api_server_active", 0)
        log.error(
            "%s. Airflow renders events itself until the next try, within %d s",
            describe(failure),
            self._recheck_seconds,
        )

    def page(self, connection: Connection, run: Run, after: int, size: int, partition_keys: bool) -> Page:
        arguments = {
            "dag_run_id": run.id,
            "after_event_id": after,
            "max_events": size,
            "partition_keys": partition_keys,
        }
        return Page(**self._routines.call(connection, EVENTS_JSON, run.dag_id, arguments))

    def pages_after(self, page: Page, run: Run, partition_keys: bool) -> Iterator[Page]:
        """Holds no connection between pages, so a slow worker costs the pool nothing."""
        while page.more:
            # A page that large events cut short was rendered in full, so the next one asks for fewer.
            after, size = page.last_event_id, min(2 * page.event_count, MOST_EVENTS)
            rendered = None
            if not self.is_resting():
                try:
                    with settings.engine.connect() as connection:
                        rendered = self.page(connection, run, after, size, partition_keys)
                except Exception as failure:  # noqa: BLE001 - Airflow's models can finish the answer
                    self.set_aside(failure)
            page = (
                rendered
                if rendered and rendered.events
                else _page_by_airflow(run, after, size, partition_keys)
            )
            yield page

    def _report(self, found: bool) -> None:
        metrics.gauge("api_server_active", int(found))
        if found and not self._found:
            log.info("Found %s", EVENTS_JSON)
        elif not found and self._found is not False:
            log.warning(
                "Cannot find %s; %s. Until then Airflow loads a run's events at each task's start",
                EVENTS_JSON,
                REMEDY,
            )
        self._found = found


def _page_by_airflow(run: Run, after: int, size: int, partition_keys: bool) -> Page:
    """Once an answer has begun, it is too late for Airflow's route, but not for its models."""
    metrics.count("fallbacks", routine=EVENTS_JSON)
    link = association_table.c
    query = (
        select(AssetEvent)
        .join(association_table, link.event_id == AssetEvent.id)
        .where(link.dag_run_id == run.id, link.event_id > after)
        .order_by(link.event_id)
        .limit(size)
        .options(selectinload(AssetEvent.asset), selectinload(AssetEvent.source_aliases))
    )
    model, left_out = datamodels.AssetEventDagRunReference, set() if partition_keys else {"partition_key"}
    with create_session(scoped=False) as session:
        events = session.scalars(query).all()
        rendered = ",".join(model.model_validate(each).model_dump_json(exclude=left_out) for each in events)
        return Page(f"[{rendered}]", len(events), events[-1].id if events else after, len(events) == size)
