"""A run's events as JSON, a page at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from airflow import settings
from airflow.api_fastapi.execution_api.datamodels.taskinstance import AssetEventDagRunReference
from airflow.models.asset import AssetEvent, association_table
from airflow.utils.session import create_session
from sqlalchemy import select
from sqlalchemy.engine import Connection
from sqlalchemy.orm import selectinload

from airflow_asset_link.streaming.renderer import Renderer, next_size

# It is parsed, which takes several times its size. Later pages are only passed on.
FIRST_PAGE = 100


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


def page_of(renderer: Renderer, connection: Connection, run: Run, after: int, size: int, keys: bool) -> Page:
    arguments = {"dag_run_id": run.id, "after_event_id": after, "max_events": size, "partition_keys": keys}
    return Page(**renderer.call(connection, arguments))


def pages_after(renderer: Renderer, page: Page, run: Run, partition_keys: bool) -> Iterator[Page]:
    """Holds no connection between pages, so a slow worker costs the pool nothing."""
    size = FIRST_PAGE
    while page.more:
        after, size = page.last_event_id, next_size(size, page.event_count)
        try:
            with settings.engine.connect() as connection:
                page = page_of(renderer, connection, run, after, size, partition_keys)
        except Exception as failure:  # noqa: BLE001 - Airflow's models may finish the answer
            renderer.report(failure)
            page = _page_by_airflow(run, after, size, partition_keys)
        if not page.events:
            renderer.count_fallback()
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
