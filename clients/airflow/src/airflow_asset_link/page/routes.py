"""GET /asset-link/dags/{dag_id}. Airflow authenticates nothing for a plugin, so the route asks for itself."""

import asyncio
import logging
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from airflow.api_fastapi.core_api import security
from airflow.configuration import conf
from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader
from starlette.routing import Match

from airflow_asset_link.api import AssetLinkError
from airflow_asset_link.compat.feature import Release
from airflow_asset_link.options import Options
from airflow_asset_link.page import layout
from airflow_asset_link.page.reading import Reader
from airflow_asset_link.page.sight import visible_to
from airflow_asset_link.plugin import AssetLinkPlugin

log = logging.getLogger(__name__)

_PATH = "/asset-link/dags/{dag_id}"
_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)


def attach(airflows_app: Any, _options: Options, _release: Release) -> Any:
    base = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")
    ours = _app(base)
    href = base + _PATH.format(dag_id="{DAG_ID}")
    AssetLinkPlugin.external_views[:] = [
        {"name": "Asset events", "href": href, "destination": "dag", "url_route": "asset-link"}
    ]

    async def dispatch(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http" or ours.routes[0].matches(scope)[0] is not Match.FULL:
            await airflows_app(scope, receive, send)
            return
        # Airflow's checks find the auth manager there.
        ours.state = scope["app"].state
        await ours(scope, receive, send)

    return dispatch


def _app(base: str) -> Any:
    app, reader = FastAPI(openapi_url=None), Reader()

    async def page(dag_id: str, user: security.GetUserDep, fate: str = "", page: int = 1) -> Any:
        try:
            found = await reader.in_turn(visible_to, user, await reader.about(dag_id))
            shown = layout.of(found, fate, page)
            shown["details"] = await reader.details([event["id"] for event in shown["listed"]])
        except AssetLinkError as error:
            if error.code in ("AL001", "AL002"):
                raise _no_such_dag() from None
            log.warning("Could not answer for the tab of Dag %r: %s", dag_id, error)
            return _answer({"trouble": layout.trouble(dag_id, error.code)}, 503)
        except asyncio.TimeoutError:
            return _answer({"trouble": layout.trouble(dag_id, "AL010")}, 503)
        return _answer({**shown, "base": base}, 200)

    rights = [Depends(security.requires_access_dag("GET")), Depends(security.requires_access_asset("GET"))]
    app.add_api_route(_PATH, page, dependencies=rights)
    return app


def _no_such_dag() -> HTTPException:
    # A missing Dag has no team, so it passes a check that another team's Dag fails.
    has_teams = conf.getboolean("core", "multi_team", fallback=False)
    return HTTPException(403, "Forbidden") if has_teams else HTTPException(404, "No such Dag")


def _answer(values: dict[str, Any], status: int) -> Any:
    nonce = secrets.token_urlsafe()
    policy = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; frame-ancestors 'self'"
    )
    html = _TEMPLATES.get_template("page.html").render(values, nonce=nonce)
    return HTMLResponse(html, status, {"Content-Security-Policy": policy, "Cache-Control": "no-store"})
