"""A task's `inlet_events`, by asset or by alias."""

from airflow.api_fastapi.execution_api.datamodels.asset_event import DagRunAssetReference
from airflow.models.asset import AssetEvent
from starlette.types import ASGIApp

from airflow_asset_link.db.routines import LISTED_JSON
from airflow_asset_link.listing import INLET_EVENTS, unstarted_runs
from airflow_asset_link.listing.answer import Listing
from airflow_asset_link.options import Options
from airflow_asset_link.streaming.middleware import Route, Streaming
from airflow_asset_link.streaming.renderer import Renderer

_ROUTE = Route(
    r"GET .*/execution/asset-events/by-asset(-alias)?",
    "_get_asset_events_through_sql_clauses",
    "scalars",
    AssetEvent,
)


class _InletEvents(Listing):
    few = 20


def attach(app: ASGIApp, options: Options, _release: object) -> ASGIApp:
    if options.mode != "on":
        return app
    renderer = Renderer(INLET_EVENTS, LISTED_JSON, options)
    app = unstarted_runs.allowing_them(app, _ROUTE.requests, DagRunAssetReference)
    return Streaming(app, _ROUTE, renderer, lambda: _InletEvents(renderer))
