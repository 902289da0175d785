"""Calls asset_link_outcomes, which keeps a failed run's events for when the run is deleted."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from airflow.models.dagrun import DagRun

from airflow_asset_link.compat.hooks import listening
from airflow_asset_link.db.routines import OUTCOMES
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.options import Options

_SECONDS_BETWEEN_ROUNDS = 5
_NEWEST = 2**63 - 1
_RUNS_IN_A_PAGE = 200


class Outcomes:
    """A user can mark any run as failed, unseen by us. So each round looks at the newest, and a page of the others."""

    def __init__(self, options: Options) -> None:
        self._seconds = min(_SECONDS_BETWEEN_ROUNDS, options.recheck_seconds)
        self._next_round = time.monotonic()
        self._next_page: int | None = None
        self.ended: set[int] = set()

    def watching_runs_end(self) -> AbstractContextManager[None]:
        def note(_mapper: object, _connection: object, run: DagRun) -> None:
            may_have_failed = run.state == "failed" or (run.state == "success" and run.clear_number)
            if may_have_failed and run.run_type == "asset_triggered":
                self.ended.add(run.id)

        return listening(DagRun, "after_update", note)

    def note(self, linker: Linker, commit: Callable[[], None]) -> None:
        def look(last_run_id: int, how_many: int) -> int | None:
            answer = linker.call(OUTCOMES, None, {"last_run_id": last_run_id, "how_many": how_many})
            commit()
            return answer["next_run_id"] and int(answer["next_run_id"])

        # Those that could not be looked at wait for the next step.
        self.ended = {run_id for run_id in self.ended if look(run_id, 1) == run_id}
        if time.monotonic() >= self._next_round:
            after_newest = look(_NEWEST, _RUNS_IN_A_PAGE)
            if page := self._next_page or after_newest:
                self._next_page = look(page, _RUNS_IN_A_PAGE)
            self._next_round = time.monotonic() + self._seconds
