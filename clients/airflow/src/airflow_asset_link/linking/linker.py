"""Gives a new run to a routine: for good, or in shadow mode only to compare."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from airflow.models.asset import AssetEvent, association_table
from airflow.models.dagrun import DagRun
from sqlalchemy import delete, select
from sqlalchemy.engine.result import IteratorResult, SimpleResultMetaData
from sqlalchemy.orm import Session

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.hooks import intercepting, listening
from airflow_asset_link.db.routines import CAPPED, RECORD, UNCONSUMED, WINDOW, CallFailed
from airflow_asset_link.linking.calls import Calls, blaming
from airflow_asset_link.linking.stalls import Stalls

log = logging.getLogger(__name__)

IDS_SHOWN = 10


@dataclass
class Linker:
    calls: Calls
    stalls: Stalls
    lookback_seconds: int
    shadow: bool
    can_cap: bool
    can_record: bool
    # The Dag of each run that Airflow's window has filled, by the run's id.
    windowed: dict[int, str] = field(default_factory=dict)
    _sizes: dict[int, int] = field(default_factory=dict)
    _has_met_a_lock: bool = False
    _counts: list[tuple[str, int]] = field(default_factory=list)

    @property
    def session(self) -> Session:
        return self.calls.session

    @contextmanager
    def counting_what_commits(self) -> Iterator[None]:
        def forget(_: Session) -> None:
            self._counts.clear()
            self.windowed.clear()

        with listening(self.session, "after_rollback", forget):
            yield
        for metric, amount in self._counts:
            metrics.count(metric, amount)

    def hiding_events(self, within: str) -> AbstractContextManager[None]:
        """Makes one Airflow function's queries for events find nothing, without a visit to the database."""
        if self.shadow:
            return nullcontext()
        nothing = SimpleResultMetaData(["event"])
        return intercepting(
            self.session, within, AssetEvent, lambda *_: IteratorResult(nothing, iter(())).scalars()
        )

    @contextmanager
    def noting_new_runs(self) -> Iterator[list[DagRun]]:
        runs: list[DagRun] = []

        def on_insert(_: Session, instance: object) -> None:
            if isinstance(instance, DagRun):
                runs.append(instance)

        with listening(self.session, "pending_to_persistent", on_insert):
            yield runs

    def linking(self, runs: Sequence[DagRun], routine: str) -> AbstractContextManager[object]:
        """Around the calls for a step's new runs, which then share one setting of the time limits."""
        if not runs:
            return nullcontext()
        self.session.flush()
        return self.calls.on_behalf_of(routine)

    def link(self, run: DagRun, routine: str, **arguments: object) -> bool:
        """Returns whether the routine has left events in the queue for another run."""
        arguments = {"dag_run_id": run.id, **arguments}
        if routine == WINDOW or (routine == UNCONSUMED and self.shadow):
            self.windowed[run.id] = run.dag_id
        if self.shadow:
            if not self._has_met_a_lock:
                self._compare(run, routine, arguments)
            return False
        answer = self.calls.call(routine, run.dag_id, arguments)
        if by_airflow := answer["consumed"] - answer["linked"]:
            message = "Airflow itself linked %d events to run %s of Dag %s, so the plugin saves it no work"
            log.warning(message, by_airflow, run.run_id, run.dag_id)
            self._counts.append(("fallbacks", 1))
            # A routine leaves a linked run alone, and only these would give it other events.
            if routine in (UNCONSUMED, CAPPED):
                answer = self._link_anew(run, routine, arguments)
        if routine in (UNCONSUMED, CAPPED) and not answer["consumed"]:
            log.info("Dag %s gets no run after all: it has had the events that it was queued for", run.dag_id)
            self.stalls.note_no_run(run.dag_id)
            with blaming(routine, run.dag_id):
                self.session.delete(run)
                self.session.flush()
            return bool(answer.get("more"))
        self._sizes[run.id] = answer["consumed"]
        moves_run_after = routine == UNCONSUMED or "more" in answer
        self.session.expire(run, ["consumed_asset_events", *(["run_after"] if moves_run_after else [])])
        rest = "; more stay queued" if answer.get("more") else ""
        log.info(
            "%s linked %d events to run %s of Dag %s%s",
            routine,
            answer["linked"],
            run.run_id,
            run.dag_id,
            rest,
        )
        self._counts.append(("events_linked", answer["linked"]))
        return bool(rest)

    def events_in(self, run: DagRun) -> int:
        """Of a new run, whether a routine or Airflow has linked it."""
        return self._sizes.get(run.id) or len(vars(run).get("consumed_asset_events", ()))

    def record_runs(self, runs: Sequence[DagRun]) -> None:
        """For runs that Airflow's own rule has filled. A call covers the Dag's later runs too."""
        if runs and self.can_record:
            self.session.flush()
            for dag_id, first_run_id in {run.dag_id: run.id for run in reversed(runs)}.items():
                arguments = {"dag_run_id": first_run_id, "lookback_seconds": self.lookback_seconds}
                self.calls.call(RECORD, dag_id, arguments)

    def _link_anew(self, run: DagRun, routine: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        with self.calls.on_behalf_of(routine, run.dag_id) as connection:
            connection.execute(delete(association_table).where(_links_of(run)))
            return self.calls.call(routine, run.dag_id, arguments)

    def _compare(self, run: DagRun, routine: str, arguments: Mapping[str, object]) -> None:
        links = select(association_table.c.event_id).where(_links_of(run))
        with self.calls.on_behalf_of(routine, run.dag_id) as connection:
            airflows = set(connection.execute(links).scalars())
            # The session's own savepoints would trip the scheduler's commit guard.
            savepoint = connection.begin_nested()
            try:
                self._link_anew(run, routine, arguments)
            except CallFailed as failure:
                if not failure.blocked:
                    raise
                # No run of Airflow's may wait for a comparison.
                savepoint.rollback()
                self._has_met_a_lock = True
                log.warning("Shadow: this step compares no more runs, since %s", failure)
                return
            ours = set(connection.execute(links).scalars())
            savepoint.rollback()

        subject = f"run {run.run_id} of Dag {run.dag_id}"
        if ours == airflows:
            log.info("Shadow: %s agrees with Airflow on the %d events of %s", routine, len(ours), subject)
        else:
            self._counts.append(("shadow_differences", 1))
            message = "Shadow: %s differs from Airflow on %s: it would add %s and leave out %s"
            log.warning(message, routine, subject, _describe(ours - airflows), _describe(airflows - ours))


def _links_of(run: DagRun) -> Any:
    return association_table.c.dag_run_id == run.id


def _describe(event_ids: set[int]) -> str:
    if not event_ids:
        return "none"
    shown = ", ".join(map(str, sorted(event_ids)[:IDS_SHOWN]))
    return f"{len(event_ids)} (ids {shown}{', ...' if len(event_ids) > IDS_SHOWN else ''})"
