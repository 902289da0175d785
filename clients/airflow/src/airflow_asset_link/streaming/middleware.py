"""Airflow puts a plugin's middleware inside its own, so answers pass here before they are compressed."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import anyio
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from airflow_asset_link.compat import hooks
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.streaming import breaking_off
from airflow_asset_link.streaming.renderer import Renderer

log = logging.getLogger(__name__)


class Route(NamedTuple):
    # Matches a request's method and path.
    requests: str
    # Airflow's function that asks for the events, the session's method that it calls, and the model that it asks for.
    within: str
    method: str
    subject: type


class Narrowing(Protocol):
    def run_query(self, session: Session, run: Callable[[Any], Any], query: Any) -> Any:
        """Runs Airflow's query, cut down if it can be."""


# From a thread, has Airflow's route answer the same request once more. Returns the body.
AskAgain = Callable[[Narrowing], bytes]


class Answer(Narrowing, Protocol):
    # Whether Airflow's answer lacks events.
    is_partial: bool

    def complete(self, body: bytes, ask_again: AskAgain) -> Iterator[str]:
        """Returns the pieces of Airflow's answer with every event in it. Raises before the first if it cannot."""


class Streaming:
    def __init__(
        self,
        app: ASGIApp,
        route: Route,
        renderer: Renderer,
        begin: Callable[[], Answer],
        compare: Callable[[Any, bytes], None] | None = None,
    ) -> None:
        """With `compare`, for shadow mode, Airflow's answer goes out as it is."""
        self._app, self._route, self._renderer, self._begin = app, route, renderer, begin
        self._requests, self._compare = re.compile(route.requests), compare
        self._narrowing = hooks.PerRequest(self._intercept_queries)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            breaking_off.prepare(scope)
        elif self._requests.fullmatch(f"{scope.get('method')} {scope['path']}"):
            if self._renderer.may_be_installed():
                return await self._answer(scope, receive, send)
            self._renderer.count_fallback()
        await self._app(scope, receive, send)

    def _intercept_queries(self, session: Session) -> None:
        def run_query(run: Callable[[Any], Any], query: Any) -> Any:
            narrowing = self._narrowing.get()
            return narrowing.run_query(session, run, query) if narrowing else run(query)

        route = self._route
        hooks.wrap(session, route.method, hooks.interceptor(route.within, route.subject, run_query))

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer, unrouted = self._begin(), dict(scope)
        request: list[Message] = []
        held: list[Message] = []

        async def remember() -> Message:
            request.append(await receive())
            return request[-1]

        async def hold(message: Message) -> None:
            if held or (answer.is_partial and message.get("status") == 200):
                held.append(message)
            if self._compare or not held:
                await send(message)

        def ask_again(narrowing: Narrowing) -> bytes:
            return bytes(anyio.from_thread.run(self._body_for, dict(unrouted), request, narrowing))

        with self._narrowing.set_to(answer):
            await self._app(scope, remember, hold)
        if not held:
            return

        try:
            if self._compare:
                await run_in_threadpool(self._compare, answer, _body_of(held))
                return
            pieces = await run_in_threadpool(answer.complete, _body_of(held), ask_again)
            response = StreamingResponse(breaking_off.whole_or_broken(pieces, scope))
            response.raw_headers = [each for each in held[0]["headers"] if each[0] != b"content-length"]
        except Exception as error:  # noqa: BLE001
            log.error("Failed to render events, so Airflow answers by itself: %s", describe(error))
            self._renderer.count_fallback()
            if not self._compare:
                # Airflow gives even a repeated start the same answer, since workers repeat it after a time-out.
                await self._app(unrouted, _repeating(request), send)
        else:
            await response(scope, receive, send)

    async def _body_for(self, scope: Scope, request: list[Message], narrowing: Narrowing) -> bytes:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        with self._narrowing.set_to(narrowing):
            await self._app(scope, _repeating(request), keep)
        if messages[0]["status"] != 200:
            raise ValueError(f"Airflow answered {messages[0]['status']}")
        return _body_of(messages)


def _repeating(request: list[Message]) -> Receive:
    left = [message for message in request if message["type"] == "http.request"] or [{"type": "http.request"}]

    async def receive() -> Message:
        if not left:
            await anyio.sleep_forever()
        return left.pop(0)

    return receive


def _body_of(messages: list[Message]) -> bytes:
    return b"".join(message.get("body", b"") for message in messages)
