"""
A cap turns one run into several at once. On MySQL, queueing a task of one can deadlock with a request for another's.

That would end the scheduler. Airflow already rolls back and goes on if it cannot get a lock there, so a deadlock counts as that.
"""

from __future__ import annotations

import logging

from airflow.jobs import scheduler_job_runner
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.compat.hooks import Wrapper, wrap
from airflow_asset_link.db.routines import is_deadlock

log = logging.getLogger(__name__)


def survive() -> None:
    wrap(scheduler_job_runner, "is_lock_not_available_error", _or_a_deadlock)


def _or_a_deadlock(airflows_answer: Wrapper, error: DBAPIError) -> bool:
    if not is_deadlock(error):
        return bool(airflows_answer(error))
    log.warning("Queueing tasks met a deadlock. The next loop queues them")
    return True
