"""An Airflow plugin that writes down how long each of the scheduler's run-creating transactions takes."""

import os
import sys
import time
from functools import partial
from pathlib import Path

from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin


@hookimpl
def on_starting(component: object) -> None:
    from airflow.jobs.scheduler_job_runner import SchedulerJobRunner

    def timed(runner: SchedulerJobRunner, *args: object) -> None:
        started = time.perf_counter()
        SchedulerJobRunner._create_dagruns_for_dags(runner, *args)
        with Path(os.environ["AIRFLOW_HOME"], "stopwatch.txt").open("a") as times:
            print(time.perf_counter() - started, file=times)

    # On the runner itself, so that the stopwatch goes around the plugin under test.
    def execute(runner: SchedulerJobRunner) -> object:
        runner._create_dagruns_for_dags = partial(timed, runner)
        return airflows_execute(runner)

    airflows_execute, SchedulerJobRunner._execute = SchedulerJobRunner._execute, execute


class Stopwatch(AirflowPlugin):
    name = "stopwatch"
    listeners = (sys.modules[__name__],)
