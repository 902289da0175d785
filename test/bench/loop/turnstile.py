"""
`airflow scheduler`, which waits for a line of standard input wherever it would sleep.

A line names the assets to emit an event on. Descriptor 3 then gets the milliseconds until the next sleep.
The line `null` collects the garbage of the start-up, which would otherwise cost one side a fifth of a second by chance.
"""

import gc
import json
import os
import sys
import time
from types import SimpleNamespace

from airflow.__main__ import main
from airflow.jobs import scheduler_job_runner
from airflow.utils.session import create_session
from clocks import clock_ahead
from emitting import emit

answers = os.fdopen(3, "w", buffering=1)
woke_at = time.perf_counter()


def wait_for_turn(_seconds: float) -> None:
    global woke_at
    print((time.perf_counter() - woke_at) * 1000, file=answers)
    if not (line := sys.stdin.readline()):
        sys.exit()
    if (assets := json.loads(line)) is None:
        gc.collect()
    for asset in assets or ():
        with create_session() as session:
            emit(session, asset, "new")
    woke_at = time.perf_counter()


scheduler_job_runner.time = SimpleNamespace(**{**vars(time), "sleep": wait_for_turn})
if seconds := int(os.environ["SECONDS_AHEAD"]):
    clock_ahead(seconds).start()
main()
