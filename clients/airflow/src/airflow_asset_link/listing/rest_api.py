"""The REST API's requests that would load all of a run's events: listing them, and deleting the run."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any
from uuid import UUID

from airflow import settings
from airflow.api_fastapi.core_api.datamodels.assets import AssetEventResponse, DagRunAssetReference
from airflow.api_fastapi.core_api.routes.public import dag_run as airflows_routes
from airflow.models.asset import AssetEvent, association_table
from airflow.models.dagrun import DagRun
from airflow.models.taskinstance import TaskInstance
from pydantic_core import from_json, to_json
from sqlalchemy import delete, event, select
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value
from starlette.types import ASGIApp

from airflow_asset_link.compat.containment import contained
from airflow_asset_link.compat.feature import EACH_EVENT_IS_QUEUED, Release
from airflow_asset_link.compat.hooks import Wrapper, wrap
from airflow_asset_link.db.routines import LISTED_JSON
from airflow_asset_link.listing import REST_API, unstarted_runs
from airflow_asset_link.listing.answer import Listing
from airflow_asset_link.options import Options
from airflow_asset_link.streaming.middleware import Route, Streaming
from airflow_asset_link.streaming.renderer import Renderer

_UPSTREAM_EVENTS = r"GET .*/api/v2/dags/[^/]+/dagRuns/.+/upstreamAssetEvents"
_ALL_LISTS = rf"{_UPSTREAM_EVENTS}|GET .*/api/v2/assets/events"

# From 3.4.1, an event says where in a loop or a mapping its task ran. The routine reads no task.
_HAS_REGIONS = "source_region_id" in AssetEventResponse.model_fields

_listing: ContextVar[_UpstreamEvents] = ContextVar("listing")


def attach(app: ASGIApp, options: Options, release: Release) -> ASGIApp:
    def begin() -> Listing:
        triggering = "triggering" in DagRunAssetReference.model_fields
        _listing.set(listing := _UpstreamEvents(renderer, rest_api=True, triggering=triggering))
        return listing

    if options.mode != "on":
        return app
    renderer = Renderer(REST_API, LISTED_JSON, options)
    # 3.4 asks for the events that the user may see, and earlier releases for the run.
    asks_for = ("scalar", DagRun)
    if release >= EACH_EVENT_IS_QUEUED:
        asks_for = ("scalars", AssetEvent)
        wrap(airflows_routes, "serialize_asset_events", _note_readable_dags)
    event.listen(Session, "before_flush", _unlink_deleted_runs)
    app = unstarted_runs.allowing_them(app, _ALL_LISTS, DagRunAssetReference)
    return Streaming(app, Route(_UPSTREAM_EVENTS, "get_upstream_asset_events", *asks_for), renderer, begin)


class _UpstreamEvents(Listing):
    few = 100
    # None where Airflow names every run.
    readable_dag_ids: set[str] | None = None

    def censor(self, events: str) -> str:
        """Only Airflow knows the secrets, and what the user may read."""
        parsed, is_changed = from_json(events), _HAS_REGIONS
        if _HAS_REGIONS:
            _add_regions(parsed)
        mask, readable = AssetEventResponse.redact_extra, self.readable_dag_ids
        for each in parsed:
            extra, runs = mask(each["extra"]), each["created_dagruns"]
            if readable is not None:
                runs = [run for run in runs if run["dag_id"] in readable]
            if extra != each["extra"] or runs != each["created_dagruns"]:
                each["extra"], each["created_dagruns"], is_changed = extra, runs, True
        return to_json(parsed).decode() if is_changed else events


def _add_regions(events: list[dict[str, Any]]) -> None:
    task = TaskInstance.__table__.c
    ids = {UUID(each["source_task_instance_id"]) for each in events if each["source_task_instance_id"]}
    regions = {}
    if ids:
        with settings.engine.connect() as connection:
            rows = connection.execute(
                select(task.id, task.region_id, task.region_index).where(task.id.in_(ids))
            )
            regions = {str(row.id): (str(row.region_id), row.region_index) for row in rows}
    for each in events:
        region = regions.get(each["source_task_instance_id"], (None, None))
        each["source_region_id"], each["source_region_index"] = region


def _note_readable_dags(
    original: Wrapper, *args: Any, readable_dag_ids: set[str] | None, **kwargs: Any
) -> Any:
    if listing := _listing.get(None):
        listing.readable_dag_ids = readable_dag_ids or set()
    return original(*args, readable_dag_ids=readable_dag_ids, **kwargs)


def _unlink_deleted_runs(session: Session, *_: object) -> None:
    """SQLAlchemy would load each event, only to delete its link."""
    for run in session.deleted:
        if isinstance(run, DagRun) and "consumed_asset_events" not in vars(run):
            with contained("delete a run's links"):
                session.connection().execute(
                    delete(association_table).where(association_table.c.dag_run_id == run.id)
                )
                set_committed_value(run, "consumed_asset_events", [])
