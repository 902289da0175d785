"""An Airflow plugin that counts the API server's work, hides one Dag, and on request breaks the plugin under test."""

from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager
from airflow.models.asset import AssetEvent
from airflow.plugins_manager import AirflowPlugin
from fastapi import FastAPI
from sqlalchemy import event
from sqlalchemy.engine import Engine

app, counts, faults = FastAPI(), Counter(), ExitStack()
event.listen(AssetEvent, "load", lambda *_: counts.update(["events"]))
event.listen(Engine, "before_cursor_execute", lambda *_: counts.update(["queries"]))


@app.post("/take")
def take() -> dict:
    taken = {"events": 0, "queries": 0, **counts}
    counts.clear()
    return taken


@app.post("/fault/{name}")
def inject(name: str) -> None:
    from airflow_asset_link.streaming.renderer import Renderer

    call = Renderer.call

    def fail_later(self, connection, arguments):
        is_first = arguments.get("after_event_id") == 0 or "," not in arguments.get("event_ids", ",")
        return call(self, connection, arguments) if is_first else connection.exec_driver_sql("BOOM")

    def rename_a_field(*arguments):
        page = call(*arguments)
        return {**page, "events": page["events"].replace('"source_map_index"', '"map_index"')}

    faults.close()
    if name == "later pages":
        faults.enter_context(patch.object(Renderer, "call", fail_later))
    elif name == "another shape":
        faults.enter_context(patch.object(Renderer, "call", rename_a_field))
    elif name != "none":
        faults.enter_context(patch(f"airflow_asset_link.{name}", side_effect=TypeError("broken on purpose")))


class HidingWatched(SimpleAuthManager):
    def is_authorized_dag(self, *, details=None, **arguments) -> bool:
        return getattr(details, "id", None) != "watched" and super().is_authorized_dag(
            details=details, **arguments
        )


class Probe(AirflowPlugin):
    name = "probe"
    fastapi_apps = ({"name": "probe", "app": app, "url_prefix": "/probe"},)
