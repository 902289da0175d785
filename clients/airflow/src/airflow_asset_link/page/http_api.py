"""The routes under /asset-link/api. Their docstrings are the OpenAPI description."""

# FastAPI reads these annotations at run time, on Python 3.9 too.
import json
from collections.abc import Callable
from typing import Annotated, Any

from airflow.api_fastapi.core_api import security
from fastapi import Depends, FastAPI, Path, Query, Response

from airflow_asset_link import api
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.page import changes, rights, searching, summary, wording
from airflow_asset_link.page.inputs import Change, Dismiss, Requeue, Search
from airflow_asset_link.page.rights import Right, Viewer
from airflow_asset_link.page.sight import visible_to
from airflow_asset_link.page.threads import CHANGES, RIGHTS, SEARCHES, SUMMARIES

OPENAPI = "/asset-link/api/openapi.json"
OF_A_DAG = "/asset-link/api/dags/{dag_id}"

_ERRORS = {
    400: "The command refuses this selection.",
    401: "There is no token, or it has expired.",
    403: "The user lacks a right.",
    404: "There is no such Dag or event.",
    409: "The routines are not installed.",
    503: "The database could not answer in time.",
}


async def _admit(
    dag_id: Annotated[str, Path(pattern=r"^[\w.-]+$", max_length=250)], user: security.GetUserDep
) -> Viewer:
    """Airflow authenticates nothing for a plugin, so each route asks for itself."""
    return await RIGHTS.run(Viewer(user, dag_id).admitted)


Admitted = Annotated[Viewer, Depends(_admit)]


def add_routes(app: FastAPI) -> None:
    errors = {"responses": {code: {"description": text} for code, text in _ERRORS.items()}}
    on_assets = [Depends(security.requires_access_asset("GET"))]
    app.add_api_route("/asset-link/api/status", status, dependencies=on_assets)
    app.add_api_route(OF_A_DAG, explain, **errors)
    app.add_api_route(f"{OF_A_DAG}/events", events, **errors)
    app.add_api_route(f"{OF_A_DAG}/requeue", requeue, methods=["POST"], **errors)
    app.add_api_route(f"{OF_A_DAG}/dismiss", dismiss, methods=["POST"], **errors)


async def status() -> Any:
    """`ok` says that the routines are installed and the schedulers use them. If not, `explanation` says why."""
    trouble = wording.banner(await SUMMARIES.run(summary.of_the_plugin))
    return as_json({"ok": not trouble, "explanation": trouble or "The schedulers use the plugin."})


async def explain(viewer: Admitted) -> Any:
    """Why the Dag is not running, as `airflow asset-link explain DAG --json` says it."""
    found = await SEARCHES.run(summary.in_full, viewer)
    return as_json((await RIGHTS.run(visible_to, viewer, found))["explanation"])


async def events(viewer: Admitted, search: Annotated[Search, Query()]) -> Any:
    """A page of the Dag's `events` with their fates. Ask again with its `cursor`, until that is null.

    A search that runs out of time gives what it has found, and in `searched_to` the time that it has reached.
    """
    return as_json(await SEARCHES.run(searching.page_of, viewer, search))


async def requeue(viewer: Admitted, change: Requeue) -> Any:
    """Delivers or replays events, and answers as `airflow asset-link requeue --json`. It needs the right to trigger the Dag."""
    return await _run(viewer, rights.TO_DELIVER, api.requeue, change)


async def dismiss(viewer: Admitted, change: Dismiss) -> Any:
    """Withdraws events, and answers as `airflow asset-link dismiss --json`.

    It needs the right to delete the Dag's queued events, and `undo` the right to trigger it too.
    """
    return await _run(viewer, rights.TO_UNDO if change.undo else rights.TO_WITHDRAW, api.dismiss, change)


def as_json(value: object, status_code: int = 200) -> Any:
    """FastAPI's own encoder would visit each of 100,000 ids in Python, and fail on half a surrogate pair."""
    return Response(json.dumps(value), status_code, {"Cache-Control": "no-store"}, "application/json")


async def _run(viewer: Viewer, right: Right, command: Callable[..., Row], change: Change) -> Any:
    await RIGHTS.run(viewer.require, right)
    answer = await CHANGES.run(changes.run_for, viewer, command, change)
    if not change.dry_run:
        summary.forget(viewer.dag_id)
    return as_json(answer)
