"""
Emits events for dags/busy.py from several threads.

    producers.py THREADS EVENTS_EACH LATE_SHARE

A late producer stalls between stamping its event and committing it, until the scheduler has created a
later run or no other producer is at work.
"""

import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from airflow.models import DagRun
from airflow.models.asset import AssetEvent
from airflow.utils.session import create_session
from emitting import emit
from sqlalchemy import event, exists, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, configure_mappers

THREADS, EVENTS_EACH, LATE_SHARE = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
MAX_PAUSE_SECONDS = 0.1
ATTEMPTS = 5

punctual_producer_done = threading.Event()


def stall(session: Session, instance: object) -> None:
    if isinstance(instance, AssetEvent):
        overtaken = select(exists().where(DagRun.run_after > instance.timestamp))
        while not session.scalar(overtaken) and not punctual_producer_done.wait(0.05):
            pass


def emit_and_commit(asset: str, *, late: bool) -> None:
    # A producer can lose a deadlock on MySQL, and a worker then sends its request again.
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            with create_session(scoped=False) as session:
                if late:
                    event.listen(session, "pending_to_persistent", stall)
                emit(session, asset, "late" if late else "punctual")
            return
        except OperationalError:
            if not attempts_left:
                raise


def produce(number: int) -> None:
    dice = random.Random(number)
    try:
        for _ in range(EVENTS_EACH):
            time.sleep(dice.uniform(0, MAX_PAUSE_SECONDS))
            emit_and_commit(f"asset_{dice.randrange(4)}", late=number > 0 and dice.random() < LATE_SHARE)
    finally:
        if number == 0:
            punctual_producer_done.set()


configure_mappers()
with ThreadPoolExecutor(THREADS) as pool:
    list(pool.map(produce, range(THREADS)))
