"""Work that no new run waits for. Each piece has a transaction of its own, and its failure costs the step nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy.orm import Session

from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.routines import CallFailed
from airflow_asset_link.linking.calls import Calls, blaming, roll_back
from airflow_asset_link.linking.health import Health

Result = TypeVar("Result")

# After a long stop there is much to catch up on, and the step must not wait for all of it.
LONGEST_ROUND_SECONDS = 0.5


@dataclass(frozen=True)
class Chores:
    """For use only where Airflow has nothing uncommitted."""

    health: Health
    session: Session
    commit: Callable[[], None]

    def call(self, routine: str, **arguments: object) -> dict[str, Any] | None:
        if not self.health.has({routine}):
            return None
        return self.do(routine, lambda calls: calls.call(routine, None, arguments))

    def do(self, chore: str, work: Callable[[Calls], Result]) -> Result | None:
        """None if it has failed, or is put off."""
        if not (seconds := self.health.seconds_for_chore(chore)):
            return None
        calls = Calls(self.session, self.health.lookout.routines)
        try:
            with calls.on_behalf_of(chore, seconds=seconds):
                result = work(calls)
            with blaming(chore):
                self.commit()
        except Exception as error:  # noqa: BLE001 - a fault of our own must not end the step either
            roll_back(self.session)
            failure = error if isinstance(error, CallFailed) else CallFailed(chore, None, describe(error))
            self.health.note_chore_failure(chore, failure)
            return None
        self.health.note_chore_done(chore)
        return result
