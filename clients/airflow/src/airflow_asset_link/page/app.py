"""Serves our routes inside Airflow's API server, and turns errors into answers."""

from __future__ import annotations

import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import SQLAlchemyError
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from airflow_asset_link.api import AssetLinkError
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.compat.feature import Release
from airflow_asset_link.options import Options
from airflow_asset_link.page import http_api, tab
from airflow_asset_link.page.guard import refusal_of
from airflow_asset_link.page.http_api import as_json
from airflow_asset_link.page.inputs import first_mistake
from airflow_asset_link.plugin import AssetLinkPlugin

log = logging.getLogger(__name__)

_STATUS_BY_CODE = {"AL001": 404, "AL002": 400, "AL007": 409}
# The database's own words may name its host or account, so they go to the log.
_UNANSWERED = "The database could not answer. The API server's log says why."
_TIMED_OUT = "The database took too long, or another session holds a lock. Try again, or select fewer events."


def attach(airflows_app: ASGIApp, _options: Options, _release: Release) -> ASGIApp:
    ours = FastAPI(
        title="airflow-asset-link", version="1", docs_url=None, redoc_url=None, openapi_url=http_api.OPENAPI
    )
    http_api.add_routes(ours)
    tab.add_route(ours)
    ours.add_exception_handler(RequestValidationError, _bad_input)
    for kind in (AssetLinkError, SQLAlchemyError):
        ours.add_exception_handler(kind, _failure)
    AssetLinkPlugin.external_views[:] = [tab.VIEW]

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            # Only here does a plugin meet the whole server.
            scope["app"].middleware_stack = tab.with_errors_as_pages(scope["app"].middleware_stack)
        if not is_ours(scope):
            await airflows_app(scope, receive, send)
            return
        # Airflow's checks find the auth manager there.
        ours.state = scope["app"].state
        await (refusal_of(Request(scope)) or ours)(scope, receive, send)

    def is_ours(scope: Scope) -> bool:
        if scope["type"] != "http" or "/asset-link/" not in scope["path"]:
            return False
        return any(route.matches(scope)[0] is not Match.NONE for route in ours.routes)

    return dispatch


async def _bad_input(_request: Request, error: RequestValidationError) -> Any:
    return as_json({"detail": first_mistake(error), "code": "AL002"}, 422)


async def _failure(request: Request, error: Exception) -> Any:
    code = error.code if isinstance(error, AssetLinkError) else None
    if code in _STATUS_BY_CODE:
        return as_json({"detail": str(error), "code": code}, _STATUS_BY_CODE[code])
    log.warning("Could not answer %s %r: %s", request.method, request.url.path, describe(error))
    return as_json({"detail": _TIMED_OUT if code == "AL010" else _UNANSWERED, "code": code}, 503)
