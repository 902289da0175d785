"""Our own few threads, so that users take neither Airflow's threads nor many connections from starting tasks."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from airflow import settings
from fastapi import HTTPException

Result = TypeVar("Result")

_SECONDS_FOR_A_TURN = 15


class Threads:
    def __init__(self, name: str, count: int, *, rests: bool = False) -> None:
        self._executor = ThreadPoolExecutor(count, f"asset_link_{name}")
        self._rests = rests

    async def run(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Work that has not begun in time is dropped. Once it has begun, its outcome is always told."""
        submitted = self._executor.submit(self._run, work, *arguments)
        outcome = asyncio.wrap_future(submitted)
        await asyncio.wait([outcome], timeout=_SECONDS_FOR_A_TURN)
        if submitted.cancel():
            raise HTTPException(503, "Other requests are ahead of this one. Try again.")
        return await outcome

    def _run(self, work: Callable[..., Result], *arguments: object) -> Result:
        began = time.thread_time()
        try:
            return work(*arguments)
        finally:
            # An auth manager may have left this thread's session in a transaction.
            settings.Session.remove()
            if self._rests:
                # It shares one interpreter lock with every request, so it rests for as long as it has computed.
                time.sleep(time.thread_time() - began)


# Apart, so that a long search or change holds up no tab.
SUMMARIES = Threads("summaries", 1, rests=True)
RIGHTS = Threads("rights", 4)
SEARCHES = Threads("searches", 2)
CHANGES = Threads("changes", 1)
