"""
Ends an answer that has begun in a way that makes the worker ask again.

An exception would not do. Airflow's middleware ends the body normally first, and the worker then fails its task.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator

from starlette.concurrency import iterate_in_threadpool
from starlette.types import Message, Receive, Scope, Send

from airflow_asset_link.compat.containment import describe

log = logging.getLogger(__name__)

# Workers before Airflow 3.1.1 retry after 5 seconds of silence, but not after a body that is cut short.
_SECONDS_OF_SILENCE = 6


def prepare(lifespan: Scope) -> None:
    """Puts a switch outside all of the server's middleware. A server closes a connection whose answer has no end."""
    stack = lifespan["app"].middleware_stack

    async def outermost(scope: Scope, receive: Receive, send: Send) -> None:
        is_broken = scope[__name__] = asyncio.Event()

        async def send_unless_broken(message: Message) -> None:
            if not is_broken.is_set():
                await send(message)

        await stack(scope, receive, send_unless_broken)

    lifespan["app"].middleware_stack = outermost


async def whole_or_broken(pieces: Iterator[str], scope: Scope) -> AsyncIterator[str]:
    try:
        async for piece in iterate_in_threadpool(pieces):
            yield piece
    except Exception as error:  # noqa: BLE001
        log.error("Breaking off an answer, so that its client asks again: %s", describe(error))
        await asyncio.sleep(_SECONDS_OF_SILENCE)
        scope[__name__].set()
