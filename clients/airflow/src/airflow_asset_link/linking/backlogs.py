"""Gauges of each Dag's waiting, paused, failed and lost events. A thread takes them, so that no step waits for one."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from threading import Thread
from typing import Any

from airflow import settings
from airflow.models.dag import DagModel
from airflow.models.serialized_dag import SerializedDagModel as Serialized
from sqlalchemy import Text, cast, func, select, text
from sqlalchemy.engine import Connection, Engine

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.dag_settings import settings_in
from airflow_asset_link.db.routines import FATES, MIGRATE, CallFailed, Routines
from airflow_asset_link.db.templates import choose_branches, render
from airflow_asset_link.db.time_limits import limited

log = logging.getLogger(__name__)

_FATES = ("waiting", "paused", "failed", "lost")
_NOTHING = {**dict.fromkeys(_FATES, 0), "oldest": None, "switched_off": False}
# The Dags share these out, and each one's count stops at its share.
_EVENTS_IN_A_ROUND = 10_000_000
_SECONDS_FOR_A_COUNT = 60
# The thread and the scheduler share one interpreter lock.
_SHARE_OF_CPU = 0.03


class Backlogs:
    def __init__(self, seconds: int, *, unconsumed: bool) -> None:
        self._seconds = seconds
        self._unconsumed = unconsumed
        self._catchups: dict[str, tuple[object, bool]] = {}
        self._is_on = seconds > 0 and metrics.are_on()
        self._round: Thread | None = None
        self._next_round = time.monotonic()
        self._reported: set[str] = set()
        self._was_in_trouble = False

    def sample_if_due(self, routines: Routines) -> None:
        if not self._is_on or time.monotonic() < self._next_round or (self._round and self._round.is_alive()):
            return
        self._next_round = time.monotonic() + self._seconds
        if FATES not in routines.installed:
            self._say(f"there is no {FATES}; {MIGRATE}")
            return
        self._round = Thread(target=self._take_round, args=[routines], name="asset_link_gauges", daemon=True)
        try:
            self._round.start()
        except RuntimeError as error:
            self._say(describe(error))

    def _take_round(self, routines: Routines) -> None:
        try:
            with _engine_of_our_own() as engine:
                trouble = self._sample_all(engine, routines)
        except Exception as error:  # noqa: BLE001 - the next round tries again
            trouble = describe(error)
        if trouble:
            metrics.count("failures")
        self._say(trouble)

    def _sample_all(self, engine: Engine, routines: Routines) -> str | None:
        """Returns a failure, if there was one. One Dag's does not keep the others from their turn."""
        on_assets = select(DagModel.dag_id).where(cast(DagModel.asset_expression, Text) != "null")
        last_written = select(Serialized.dag_id, func.max(Serialized.last_updated)).group_by(
            Serialized.dag_id
        )
        with engine.connect() as connection, limited(connection, _SECONDS_FOR_A_COUNT):
            dag_ids: set[str] = set(connection.execute(on_assets).scalars())
            written_at = {dag_id: written for dag_id, written in connection.execute(last_written)}
        # A backend keeps a gauge's last value.
        for dag_id in self._reported - dag_ids:
            _send(dag_id, _NOTHING)
            self._catchups.pop(dag_id, None)
        self._reported = dag_ids

        trouble = None
        for dag_id in sorted(dag_ids):
            with _resting_afterwards():
                try:
                    with engine.connect() as connection, limited(connection, _SECONDS_FOR_A_COUNT):
                        arguments = {
                            "dag_id": dag_id,
                            "unconsumed": self._unconsumed,
                            "catchup": self._catchup_of(connection, dag_id, written_at.get(dag_id)),
                            "most_events": _EVENTS_IN_A_ROUND // len(dag_ids),
                        }
                        answer = routines.call(connection, FATES, dag_id, arguments)
                    _send(dag_id, answer)
                except CallFailed as failure:
                    trouble = str(failure)
        return trouble

    def _catchup_of(self, connection: Connection, dag_id: str, written_at: object) -> bool:
        """A serialized Dag is dear to read, so it is read again only once it has changed."""
        if dag_id not in self._catchups or self._catchups[dag_id][0] != written_at:
            query = render(connection.dialect.name.replace("postgresql", "postgres"), "catalog.settings")
            query = choose_branches(query, {"has_serialized_dags": True})
            row = connection.execute(text(query), {"dag_id": dag_id}).mappings().first()
            self._catchups[dag_id] = written_at, bool(settings_in(row).catchup)
        return self._catchups[dag_id][1]

    def _say(self, trouble: str | None) -> None:
        if trouble and not self._was_in_trouble:
            log.warning("Events are not being counted: %s", trouble)
        self._was_in_trouble = bool(trouble)


def _send(dag_id: str, counts: Mapping[str, Any]) -> None:
    now = datetime.now(timezone.utc)
    since = datetime.strptime(counts["oldest"], "%Y-%m-%dT%H:%M:%S.%f%z") if counts["oldest"] else now
    metrics.gauge_of_dag("dag_switched_off", int(counts["switched_off"]), dag_id)
    for fate in _FATES:
        metrics.gauge_of_dag(f"events_{fate}", counts[fate], dag_id)
    metrics.gauge_of_dag("oldest_waiting_seconds", max(0, int((now - since).total_seconds())), dag_id)


@contextmanager
def _engine_of_our_own() -> Iterator[Engine]:
    """Connects as Airflow does, but takes nothing from its pool, for which a step might then wait."""
    airflows = settings.engine
    engine = Engine(airflows.pool.recreate(), airflows.dialect, airflows.url)
    try:
        yield engine
    finally:
        engine.pool.dispose()


@contextmanager
def _resting_afterwards() -> Iterator[None]:
    """For as long as the database worked, and longer to keep to our share of the CPU."""
    began, cpu_before = time.monotonic(), time.thread_time()
    yield
    time.sleep(time.monotonic() - began + (time.thread_time() - cpu_before) / _SHARE_OF_CPU)
