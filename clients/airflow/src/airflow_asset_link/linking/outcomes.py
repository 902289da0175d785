"""Calls asset_link_outcomes, which keeps a failed run's events for when the run is deleted."""

from __future__ import annotations

import time
from contextlib import AbstractContextManager

from airflow.models.dagrun import DagRun

from airflow_asset_link.compat.hooks import listening
from airflow_asset_link.db.routines import OUTCOMES
from airflow_asset_link.linking.chores import LONGEST_ROUND_SECONDS, Chores
from airflow_asset_link.options import Options

_SECONDS_BETWEEN_ROUNDS = 5
_NEWEST = 2**63 - 1
_RUNS_IN_A_PAGE = 200


class Outcomes:
    """A user can mark any run as failed, unseen by us. So each round looks at the newest, and a page of the others."""

    def __init__(self, options: Options) -> None:
        self._seconds = min(_SECONDS_BETWEEN_ROUNDS, options.recheck_seconds)
        self._next_round = time.monotonic()
        self._next_page = 0
        self.ended: set[int] = set()

    def watching_runs_end(self) -> AbstractContextManager[None]:
        def note(_mapper: object, _connection: object, run: DagRun) -> None:
            may_have_failed = run.state == "failed" or (run.state == "success" and run.clear_number)
            if may_have_failed and run.run_type == "asset_triggered":
                self.ended.add(run.id)

        return listening(DagRun, "after_update", note)

    def note(self, chores: Chores) -> None:
        began = time.monotonic()
        # While another transaction sweeps, the routine answers with the id that it was given. Then all wait.
        for run_id in sorted(self.ended):
            if time.monotonic() > began + LONGEST_ROUND_SECONDS or _look(chores, run_id, 1) in (None, run_id):
                break
            self.ended.remove(run_id)
        if began < self._next_round or (after_newest := _look(chores, _NEWEST, _RUNS_IN_A_PAGE)) is None:
            return
        if page := self._next_page or after_newest:
            after_page = _look(chores, page, _RUNS_IN_A_PAGE)
            self._next_page = page if after_page is None else after_page
        self._next_round = time.monotonic() + self._seconds


def _look(chores: Chores, last_run_id: int, how_many: int) -> int | None:
    """The id to go on from, 0 at the end, or None if there was no call."""
    answer = chores.call(OUTCOMES, last_run_id=last_run_id, how_many=how_many)
    return int(answer["next_run_id"] or 0) if answer else None
