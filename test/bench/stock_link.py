"""Has the real scheduler create and link one run, reports the cost, and rolls back.

Arguments: the number of events to expect, and "heap" to trace allocations, which is too slow to time.
"""

import json
import re
import sys
import time
import tracemalloc
from pathlib import Path

from airflow.jobs.job import Job
from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models import DagModel
from airflow.settings import Session
from sqlalchemy import text


def peak_rss_mb() -> float:
    # Unlike ru_maxrss, this does not start at the parent process's peak.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


events, trace = int(sys.argv[1]), "heap" in sys.argv
session = Session()
scheduler = SchedulerJobRunner(job=Job())
due, triggered_dates = DagModel.dags_needing_dagruns(session)
dags = due.all()

rss_before = peak_rss_mb()
if trace:
    tracemalloc.start()
started = time.perf_counter()
scheduler._create_dag_runs_asset_triggered(dags, triggered_dates, session)
session.flush()
cost = {"seconds": time.perf_counter() - started, "rssMb": peak_rss_mb() - rss_before}
if trace:
    cost = {"heapMb": tracemalloc.get_traced_memory()[1] / 2**20}

links = session.execute(text("SELECT COUNT(*), MIN(event_id), MAX(event_id) FROM dagrun_asset_event")).one()
assert tuple(links) == (events, 1, events), links
session.rollback()
print(json.dumps(cost))
