"""Airflow puts a plugin's middleware inside its own, so answers pass here before they are compressed."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import airflow
from sqlalchemy import event
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from airflow_asset_link import event_batches, metrics
from airflow_asset_link.api_server.pages import Renderer
from airflow_asset_link.api_server.task_start import TaskStart
from airflow_asset_link.containment import describe
from airflow_asset_link.db.routines import EVENTS_JSON
from airflow_asset_link.options import Options, is_off, is_required
from airflow_asset_link.release import Release

if TYPE_CHECKING:
    from sqlalchemy.orm import ORMExecuteState
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

_TASK_START = re.compile(r"PATCH .*/execution/task-instances/[^/]+/run")
_UPSTREAM_EVENTS = re.compile(r"GET .*/api/v2/dags/[^/]+/dagRuns/.+/upstreamAssetEvents")

# Airflow's routes run in other threads, which inherit the request's context.
_listener: ContextVar[Callable[[ORMExecuteState], None] | None] = ContextVar("listener", default=None)


def attach(app: ASGIApp) -> ASGIApp:
    if is_off():
        return app
    try:
        options = Options.read()
        Release.parse(options.assume_release or airflow.__version__)
        renderer = Renderer(options.recheck_seconds)
        if options.required:
            renderer.require_routine()
    except Exception as reason:  # noqa: BLE001 - raising would fail every request
        if is_required():
            return _refusing_to_start(f"[asset_link] required is set, but {reason}")
        log.warning("Standing aside, so Airflow loads a run's events at each task's start: %s", reason)
        return app
    event.listen(Session, "after_transaction_create", _listen_if_asked)
    log.info("Attached to the API server of Airflow %s in mode %s", airflow.__version__, options.mode)
    return _Middleware(app, renderer, shadow=options.mode == "shadow")


def _refusing_to_start(reason: str) -> ASGIApp:
    """A server takes an exception here to mean only that the app has no start-up step."""

    async def app(_scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.failed", "message": reason})

    return app


class _Middleware:
    def __init__(self, app: ASGIApp, renderer: Renderer, *, shadow: bool) -> None:
        self._app = app
        self._shadow = shadow
        self._renderer = renderer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = f"{scope.get('method')} {scope.get('path')}"
        if _TASK_START.fullmatch(request):
            await self._start_task(scope, receive, send)
        elif _UPSTREAM_EVENTS.fullmatch(request) and not self._shadow:
            with _listening(event_batches.listener()):
                await self._app(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _start_task(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._renderer.is_resting():
            metrics.count("fallbacks", routine=EVENTS_JSON)
            await self._app(scope, receive, send)
            return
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

        with _listening(start.on_execute):
            await self._app(scope, remember, intercept)
        if not answer:
            return

        try:
            body = b"".join(message.get("body", b"") for message in answer)
            if self._shadow:
                await run_in_threadpool(start.compare, body)
                return
            response = StreamingResponse(start.complete(body))
            response.raw_headers = [each for each in answer[0]["headers"] if each[0] != b"content-length"]
        except Exception as error:  # noqa: BLE001
            log.error("Failed to render a run's events, so Airflow answers by itself: %s", describe(error))
            metrics.count("fallbacks", routine=EVENTS_JSON)
            if not self._shadow:
                # Airflow gives a repeated start the same answer, since workers repeat it after a time-out.
                await self._app(unrouted, repeat, send)
        else:
            await response(scope, receive, send)


@contextmanager
def _listening(listener: Callable[[ORMExecuteState], None]) -> Iterator[None]:
    """Shows the listener the queries of this request, and of no other."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def _listen_if_asked(session: Session, _transaction: Any) -> None:
    if _listener.get() and not session.info.get(__name__):
        session.info[__name__] = True
        event.listen(session, "do_orm_execute", _on_execute)


def _on_execute(state: ORMExecuteState) -> None:
    if listener := _listener.get():
        listener(state)
