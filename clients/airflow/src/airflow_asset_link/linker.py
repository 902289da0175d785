"""Gives a new run to a routine: for good, or in shadow mode only to compare."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from airflow.models.asset import AssetEvent, association_table
from sqlalchemy import delete, select
from sqlalchemy.exc import DBAPIError

from airflow_asset_link import metrics
from airflow_asset_link.db.routines import CallFailed, Routines
from airflow_asset_link.hooks import hiding, listening

if TYPE_CHECKING:
    from airflow.models.dagrun import DagRun
    from sqlalchemy.orm import Session

log = logging.getLogger(__name__)

IDS_SHOWN = 10


@dataclass(frozen=True)
class Linker:
    session: Session
    routines: Routines
    shadow: bool
    _counts: list[tuple[str, int]] = field(default_factory=list)

    @contextmanager
    def counting_what_commits(self) -> Iterator[None]:
        with listening(self.session, "after_rollback", lambda _: self._counts.clear()):
            yield
        for metric, amount in self._counts:
            metrics.count(metric, amount)

    def hiding_events(self, within: str) -> AbstractContextManager[None]:
        return nullcontext() if self.shadow else hiding(self.session, AssetEvent, within)

    def call(self, routine: str, dag_id: str | None, arguments: Mapping[str, object]) -> dict[str, Any]:
        return self.routines.call(self.session.connection(), routine, dag_id, arguments)

    def link(self, run: DagRun, routine: str, **arguments: object) -> None:
        self.session.flush()
        arguments = {"dag_run_id": run.id, **arguments}
        if self.shadow:
            self._compare(run, routine, arguments)
            return
        answer = self.call(routine, run.dag_id, arguments)
        linked, consumed = answer["linked"], answer["consumed"]
        self.session.expire(run, ["consumed_asset_events"])
        log.info("%s linked %d events to run %s of Dag %s", routine, linked, run.run_id, run.dag_id)
        self._counts.append(("events_linked", linked))
        if linked != consumed:
            log.warning(
                "Airflow itself linked %d events to run %s of Dag %s, so %s did not: the plugin is not in control",
                consumed - linked,
                run.run_id,
                run.dag_id,
                routine,
            )
            self._counts.append(("fallbacks", 1))

    def _compare(self, run: DagRun, routine: str, arguments: Mapping[str, object]) -> None:
        connection = self.session.connection()
        of_this_run = association_table.c.dag_run_id == run.id
        links = select(association_table.c.event_id).where(of_this_run)
        try:
            airflows = set(connection.execute(links).scalars())
            # The session's own savepoints would trip the scheduler's commit guard.
            savepoint = connection.begin_nested()
            connection.execute(delete(association_table).where(of_this_run))
            self.call(routine, run.dag_id, arguments)
            ours = set(connection.execute(links).scalars())
            savepoint.rollback()
        except DBAPIError as error:
            raise CallFailed.caused_by(error, routine, run.dag_id) from error

        subject = f"run {run.run_id} of Dag {run.dag_id}"
        if ours == airflows:
            log.info("Shadow: %s agrees with Airflow on the %d events of %s", routine, len(ours), subject)
        else:
            self._counts.append(("shadow_differences", 1))
            log.warning(
                "Shadow: %s differs from Airflow on %s: it would add %s and leave out %s",
                routine,
                subject,
                _describe(ours - airflows),
                _describe(airflows - ours),
            )


def _describe(event_ids: set[int]) -> str:
    if not event_ids:
        return "none"
    shown = ", ".join(map(str, sorted(event_ids)[:IDS_SHOWN]))
    return f"{len(event_ids)} (ids {shown}{', ...' if len(event_ids) > IDS_SHOWN else ''})"
