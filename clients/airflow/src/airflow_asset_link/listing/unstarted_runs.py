"""Before 3.4, a list of events fails if one of their runs has no start. The time it was queued stands in."""

import re
from typing import Any, get_args

from airflow.models.dagrun import DagRun
from sqlalchemy import event
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value
from starlette.types import ASGIApp, Receive, Scope, Send

from airflow_asset_link.compat.hooks import PerRequest


def allowing_them(app: ASGIApp, requests: str, run_model: Any) -> ASGIApp:
    """`requests` must match only those that write no run."""

    def on_load(_session: Session, run: object) -> None:
        if isinstance(run, DagRun) and is_listing.get() and run.start_date is None:
            set_committed_value(run, "start_date", run.queued_at or run.run_after)

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        with is_listing.set_to(wanted.fullmatch(f"{scope.get('method')} {scope.get('path')}")):
            await app(scope, receive, send)

    if type(None) in get_args(run_model.model_fields["start_date"].annotation):
        return app
    wanted = re.compile(requests)
    is_listing = PerRequest(lambda session: event.listen(session, "loaded_as_persistent", on_load))
    return middleware
