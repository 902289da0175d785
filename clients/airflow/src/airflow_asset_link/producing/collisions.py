"""
Airflow fails a task whose work is done if registering its events collides with another transaction.

No order of ours prevents that, since the scheduler, the Dag processor and the triggerer keep their own. Nor does it
help two tasks that are both the first to emit an asset through an alias. So the events are registered again.
"""

from __future__ import annotations

import logging
import random
import time
from typing import Any

from airflow.models.taskinstance import TaskInstance
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session, object_session

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.hooks import Wrapper
from airflow_asset_link.db.routines import sqlstate_of

log = logging.getLogger(__name__)

_TRIES = 8
_PAUSE_SECONDS = 0.05
# MySQL's error numbers, and PostgreSQL's SQLSTATEs.
_COLLISIONS = {1213: "a deadlock", "40P01": "a deadlock", 1062: "a duplicate key", "23505": "a duplicate key"}
# For this one kind of task, 3.4's route has already written what a rollback would lose.
_LOOP_GATE = "LoopGateOperator"


def register_again(register: Wrapper, ti: TaskInstance, *args: Any, **kwargs: Any) -> Any:
    session, task_id, tries = object_session(ti), ti.id, 0
    if session is None or ti.operator == _LOOP_GATE:
        return register(ti, *args, **kwargs)
    while True:
        tries += 1
        try:
            return register(ti, *args, **kwargs)
        except DBAPIError as error:
            collision = _collision_behind(error)
            if collision is None or tries == _TRIES:
                raise
            session.rollback()
            time.sleep(random.uniform(0, tries * _PAUSE_SECONDS))
            state = _lock_task(session, task_id)
            if state == "success":
                # Its worker has asked again meanwhile, and that request has registered the events.
                return ()
            if state != "running":
                raise
        log.warning("Registering the events of task instance %s met %s; trying again", task_id, collision)
        metrics.count("producer_retries")


def _lock_task(session: Session, task_id: object) -> object:
    """The rollback has released the route's lock. Returns the task's state."""
    return session.scalar(select(TaskInstance.state).where(TaskInstance.id == task_id).with_for_update())


def _collision_behind(error: BaseException | None) -> str | None:
    """A deadlock on MySQL takes Airflow's savepoint with it, and the error about that comes on top."""
    while error is not None:
        codes = (sqlstate_of(error), *error.args[:1])
        for code, collision in _COLLISIONS.items():
            if code in codes:
                return collision
        error = error.__cause__ or error.__context__
    return None
