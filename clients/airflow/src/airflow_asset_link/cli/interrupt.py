"""A server goes on with a query whose client has gone, so a signal first cancels it."""

from __future__ import annotations

import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from airflow_asset_link.api.sessions import open_sessions

stopping = False


def cancelling_on_signals(work: Callable[[], int]) -> int:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _cancel_and_die)
    # A handler runs only on the main thread, and only when that is not inside a driver.
    with ThreadPoolExecutor(1) as worker:
        return worker.submit(work).result()


def _cancel_and_die(number: int, _frame: object) -> None:
    global stopping
    stopping = True
    # A second Ctrl-C does not wait for the server.
    signal.signal(number, signal.SIG_DFL)
    try:
        for session in list(open_sessions):
            session.cancel()
    finally:
        signal.raise_signal(number)
