"""What the drivers share: the release's own Dag parser and scheduler, and a way to answer the test."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import airflow
from airflow.cli.cli_parser import get_parser
from airflow.jobs.job import Job
from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models.base import Base

RELEASE = tuple(int(part) for part in airflow.__version__.split(".")[:3])
RESULT_PATH, *ARGUMENTS = sys.argv[1:]
TABLES = Base.metadata.tables


def serialize_dags():
    """Run `airflow dags reserialize` without paying for a second start-up."""
    command = get_parser().parse_args(["dags", "reserialize"])
    command.func(command)


class Scheduler:
    def __init__(self):
        self._runner = SchedulerJobRunner(job=Job())

    def create_runs(self, session):
        """Run the step of the scheduler's loop that creates runs, and leave the commit to the caller."""
        self._runner._create_dagruns_for_dags(SimpleNamespace(commit=session.flush), session)


def answer(result):
    Path(RESULT_PATH).write_text(json.dumps(result, default=str))
