"""Times the scheduler's run-creating step, stock and with the plugin by turns. Each is rolled back."""

import gc
import json
import logging
import os
import sys
import time
import tracemalloc
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from airflow.jobs.job import Job
from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models.asset import association_table as links
from airflow.utils.session import create_session
from airflow_asset_link.db.routines import TEND, Routines
from sqlalchemy import func, select

MOST_ROUNDS, FEWEST_ROUNDS, PATIENCE_SECONDS = 15, 3, 6
# On some plans a stock step takes a minute. One round tells enough then.
HOPELESS_MS = 10_000

stock = SchedulerJobRunner._create_dagruns_for_dags
runner = SchedulerJobRunner(job=Job())
steps = {"stock": stock, "plugin": SchedulerJobRunner._create_dagruns_for_dags}
assert steps["plugin"] is not stock, "the plugin did not attach"
if sys.argv[3] == "alone":
    del steps["stock"]

complaints = []
listener = logging.Handler(logging.WARNING)
listener.emit = lambda record: complaints.append(record.getMessage())
logging.getLogger("airflow_asset_link").addHandler(listener)
written = set()


def take(side: str) -> float:
    gc.collect()
    with create_session() as session:
        started = time.perf_counter()
        steps[side](runner, SimpleNamespace(commit=session.flush), session)
        milliseconds = (time.perf_counter() - started) * 1000
        new_links = select(func.count(), func.sum(links.c.event_id)).where(
            links.c.dag_run_id > int(sys.argv[2])
        )
        written.add(tuple(session.execute(new_links).one()))
        session.rollback()
    return milliseconds


def race(*sides: str) -> dict[str, float]:
    warm_up = {side: [take(side)] for side in sides}
    # Or each collection would walk all of Airflow's modules.
    gc.freeze()
    times = {side: [] for side in sides}
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    for round_number in range(0 if max(warm_up.values())[0] > HOPELESS_MS else MOST_ROUNDS):
        if round_number >= FEWEST_ROUNDS and time.monotonic() > give_up_at:
            break
        for side in sorted(sides, reverse=round_number % 2 == 1):
            times[side].append(take(side))
    return {f"{side}Ms": median(samples or warm_up[side]) for side, samples in times.items()}


def tend() -> float:
    """What a scheduler adds to one step in every five seconds, which a median leaves out."""
    with create_session() as session:
        routines = Routines.find(session.connection(), None)
        started = time.perf_counter()
        routines.call(session.connection(), TEND, None, {"rule": "unconsumed", "lookback_seconds": 3600})
        session.commit()
        return (time.perf_counter() - started) * 1000


# The gauges' thread outlasts a step, and by turns it would slow stock down too.
has_gauges = "AIRFLOW__METRICS__STATSD_ON" in os.environ
result = race("stock") | race("plugin") if has_gauges else race(*steps)

tracemalloc.start()
take("plugin")
heap_mb = tracemalloc.get_traced_memory()[1] / 2**20

result["tendMs"] = median(tend() for _ in range(5))

assert not complaints, complaints
assert len(written) == 1, f"the two sides linked different events: {written}"
Path(sys.argv[1]).write_text(json.dumps({**result, "links": written.pop()[0], "pluginHeapMb": heap_mb}))
