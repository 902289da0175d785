"""GET /asset-link/dags/{dag_id}: the page that Airflow shows in a frame. Its buttons call the HTTP API."""

import json
import secrets
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from airflow.api_fastapi.core_api import security
from airflow.configuration import conf
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader
from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from airflow_asset_link.api import AssetLinkError
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.page import buttons, layout, searching, summary, wording
from airflow_asset_link.page.http_api import OF_A_DAG, Admitted
from airflow_asset_link.page.inputs import Search, first_mistake
from airflow_asset_link.page.rights import Viewer
from airflow_asset_link.page.sight import visible_to
from airflow_asset_link.page.threads import RIGHTS, SEARCHES

_BASE = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")
_FOLDER = "/asset-link/dags/"
VIEW = {
    "name": "Asset events",
    "href": f"{_BASE}{_FOLDER}{{DAG_ID}}",
    "destination": "dag",
    "url_route": "asset-link",
}

_EVENTS_ON_A_PAGE = 25
_FILTERS = ("fate", "match", "since", "until")

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    ago=layout.ago,
    query=urlencode,
    segment=lambda text: quote(str(text), safe=""),
    as_text=lambda payload, indent=None: json.dumps(payload, ensure_ascii=False, indent=indent),
)
_TEMPLATES.globals.update(
    base=_BASE,
    meanings=wording.FATES,
    # Airflow 3.1.0 reads no cookie. Its UI keeps the token in the browser's storage.
    reads_cookies=hasattr(security, "COOKIE_NAME_JWT_TOKEN"),
)


def add_route(app: FastAPI) -> None:
    app.add_api_route(f"{_FOLDER}{{dag_id}}", _page, include_in_schema=False)


def with_errors_as_pages(server: ASGIApp) -> ASGIApp:
    """Around the whole server, since Airflow's own middleware may refuse a token, or fail for want of its database."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        status = 200

        async def send_unless_an_error(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            if status < 400:
                await send(message)
            elif message["type"] == "http.response.start":
                await _html({"trouble": wording.REFUSALS.get(status, wording.FAILURE)}, status)(
                    scope, receive, send
                )

        is_the_tab = scope["type"] == "http" and scope["path"].startswith((_BASE + _FOLDER, _FOLDER))
        await server(scope, receive, send_unless_an_error if is_the_tab else send)

    return serve


async def _page(viewer: Admitted, request: Request) -> Any:
    asked = request.query_params
    found = await RIGHTS.run(visible_to, viewer, await summary.at_a_glance(viewer.dag_id))
    shown = layout.of(found)
    filters = {"fate": shown["first_fate"], **{name: asked[name] for name in _FILTERS if name in asked}}
    offered, obstacles = await RIGHTS.run(buttons.for_list, viewer, found, filters["fate"])
    shown.update(dag_id=viewer.dag_id, filters=filters, stamp=_stamp(found, filters["fate"], offered))
    if "summary_only" not in asked:
        shown.update(
            listed=await _list(viewer, filters, asked.get("cursor", "")),
            cursor=asked.get("cursor"),
            api=_BASE + OF_A_DAG.format(dag_id=viewer.dag_id),
            buttons=offered,
            obstacles=obstacles,
            is_paused=found["facts"]["paused"],
        )
    return _html(shown, 200)


async def _list(viewer: Viewer, filters: Row, cursor: str) -> Row:
    """A mistake in the search is shown beside its form."""
    try:
        asked = {**filters, "fate": [filters["fate"]], "cursor": cursor}
        search = Search(**asked, order="newest", limit=_EVENTS_ON_A_PAGE)
        return await SEARCHES.run(searching.page_of, viewer, search)
    except ValidationError as error:
        return {"mistake": first_mistake(error)}
    except AssetLinkError as error:
        if error.code == "AL010":
            return {"mistake": "The database took too long to list these events. Try a shorter span of time."}
        if error.code == "AL002":
            return {"mistake": str(error).removeprefix("AL002: ")}
        raise


def _stamp(found: Row, fate: str, offered: list[buttons.Button]) -> str:
    """It changes when the list of that fate is out of date."""
    facts = ("fate", "asset_id", "count", "latest")
    counts = sorted([row[name] for name in facts] for row in found["counts"] if fate in ("", row["fate"]))
    return sha256(
        repr((counts, [each.label for each in offered], found["facts"]["paused"])).encode()
    ).hexdigest()[:16]


def _html(values: Row, status: int) -> Any:
    nonce = secrets.token_urlsafe()
    policy = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; connect-src 'self'; "
        "form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
    )
    html = _TEMPLATES.get_template("page.html").render(values, nonce=nonce).encode(errors="backslashreplace")
    return HTMLResponse(html, status, {"Content-Security-Policy": policy, "Cache-Control": "no-store"})
