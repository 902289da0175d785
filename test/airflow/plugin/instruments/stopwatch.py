"""An Airflow plugin that writes down how long each of the scheduler's run-creating transactions takes."""

import os
import sys
import time
from pathlib import Path

from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin


# Last, so that the stopwatch goes around the plugin under test.
@hookimpl(trylast=True)
def on_starting(component: object) -> None:
    from airflow.jobs.scheduler_job_runner import SchedulerJobRunner

    create_runs = SchedulerJobRunner._create_dagruns_for_dags

    def timed(*args: object) -> None:
        started = time.perf_counter()
        create_runs(*args)
        with Path(os.environ["AIRFLOW_HOME"], "stopwatch.txt").open("a") as times:
            print(time.perf_counter() - started, file=times)

    SchedulerJobRunner._create_dagruns_for_dags = timed


class Stopwatch(AirflowPlugin):
    name = "stopwatch"
    listeners = (sys.modules[__name__],)
