"""Airflow puts a plugin's middleware inside its own, so answers pass here before they are compressed."""

import logging
import re
from collections.abc import Callable
from typing import Any

from airflow.models.dagrun import DagRun
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from airflow_asset_link.compat import hooks, metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.routines import EVENTS_JSON
from airflow_asset_link.options import Options
from airflow_asset_link.task_start import breaking_off
from airflow_asset_link.task_start.answer import TaskStart
from airflow_asset_link.task_start.pages import Renderer

log = logging.getLogger(__name__)

_TASK_START = re.compile(r"PATCH .*/execution/task-instances/[^/]+/run")


def attach(app: ASGIApp, options: Options, _release: object) -> ASGIApp:
    return _Middleware(app, Renderer(options), shadow=options.mode == "shadow")


class _Middleware:
    def __init__(self, app: ASGIApp, renderer: Renderer, *, shadow: bool) -> None:
        self._app = app
        self._shadow = shadow
        self._renderer = renderer
        self._start = hooks.PerRequest(self._intercept_queries)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            breaking_off.prepare(scope)
        elif _TASK_START.fullmatch(f"{scope.get('method')} {scope['path']}"):
            if self._renderer.may_be_installed():
                return await self._start_task(scope, receive, send)
            metrics.count("fallbacks", routine=EVENTS_JSON)
        await self._app(scope, receive, send)

    def _intercept_queries(self, session: Session) -> None:
        def load_run(scalars: Callable[[Any], Any], query: Any) -> Any:
            start = self._start.get()
            return scalars(start.narrow(session, query) if start else query)

        hooks.wrap(session, "scalars", hooks.interceptor("ti_run", DagRun, load_run))

    async def _start_task(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = TaskStart(self._renderer, shadow=self._shadow)
        unrouted = dict(scope)
        request: list[Message] = []
        answer: list[Message] = []

        async def remember() -> Message:
            request.append(await receive())
            return request[-1]

        async def repeat() -> Message:
            return request.pop(0) if request else await receive()

        async def intercept(message: Message) -> None:
            if answer or (start.is_rendered and message.get("status") == 200):
                answer.append(message)
            if self._shadow or not answer:
                await send(message)

        with self._start.set_to(start):
            await self._app(scope, remember, intercept)
        if not answer:
            return

        try:
            body = b"".join(message.get("body", b"") for message in answer)
            if self._shadow:
                await run_in_threadpool(start.compare, body)
                return
            response = StreamingResponse(breaking_off.whole_or_broken(start.complete(body), scope))
            response.raw_headers = [each for each in answer[0]["headers"] if each[0] != b"content-length"]
        except Exception as error:  # noqa: BLE001
            log.error("Failed to render a run's events, so Airflow answers by itself: %s", describe(error))
            metrics.count("fallbacks", routine=EVENTS_JSON)
            if not self._shadow:
                # Airflow gives a repeated start the same answer, since workers repeat it after a time-out.
                await self._app(unrouted, repeat, send)
        else:
            await response(scope, receive, send)
