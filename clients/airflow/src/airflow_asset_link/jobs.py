"""Attaches the features of the process that a job turns out to be. What has been imported there says nothing."""

import logging
from typing import Any

from sqlalchemy import event

from airflow_asset_link.options import installs_on_start, is_off

log = logging.getLogger(__name__)


def attach_once_known(job_type: Any) -> None:
    """`job_type` is that column of Airflow's Job. A job gets its type when it is given to its runner."""
    if not event.contains(job_type, "set", _on_job_type):
        event.listen(job_type, "set", _on_job_type)


def _on_job_type(_job: object, job_type: str, *_: object) -> None:
    try:
        if job_type == "SchedulerJob":
            _start_in_scheduler()
        elif job_type == "DagProcessorJob":
            _start_in_dag_processor()
    except Exception:
        log.exception("Could not start, so Airflow goes on without the plugin")


def _start_in_scheduler() -> None:
    from airflow.jobs.scheduler_job_runner import SchedulerJobRunner

    if _claim(SchedulerJobRunner):
        from airflow_asset_link import callbacks, linking
        from airflow_asset_link.compat import startup

        if installs_on_start():
            from airflow_asset_link.db import on_start

            on_start.install()
        startup.in_scheduler(SchedulerJobRunner, linking.LINKING, callbacks.CALLBACKS)


def _start_in_dag_processor() -> None:
    from airflow.jobs.dag_processor_job_runner import DagProcessorJobRunner

    if _claim(DagProcessorJobRunner):
        from airflow_asset_link import fetching
        from airflow_asset_link.compat import startup

        startup.in_dag_processor(DagProcessorJobRunner, fetching.FETCHING)


def _claim(runner_class: Any) -> bool:
    """Whether to attach to it now. That is done once."""
    if hasattr(runner_class, "_asset_link"):
        return False
    runner_class._asset_link = True
    if is_off():
        log.info("Off, as [asset_link] mode asks; Airflow links events itself")
    return not is_off()
