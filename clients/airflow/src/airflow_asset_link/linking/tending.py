"""Calls asset_link_tend between steps. It finds the events that a race left behind, and gives back their queue rows."""

from __future__ import annotations

import time
from collections.abc import Callable

from airflow_asset_link.db.routines import TEND
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.options import Options

_SECONDS_BETWEEN_ROUNDS = 5
# After a long stop there is much to catch up on, and the step must not wait for all of it.
_LONGEST_ROUND_SECONDS = 0.5


class Tending:
    def __init__(self, options: Options) -> None:
        self._seconds = min(_SECONDS_BETWEEN_ROUNDS, options.recheck_seconds)
        self._next_round = time.monotonic()
        self._noted_rule: str | None = None

    def round_if_due(self, linker: Linker, rule: str, commit: Callable[[], None]) -> None:
        """Each call has a transaction of its own, so that it holds no lock while Airflow takes others."""
        began = time.monotonic()
        if began < self._next_round and rule == self._noted_rule:
            return
        while time.monotonic() < began + _LONGEST_ROUND_SECONDS:
            answer = linker.call(TEND, None, {"rule": rule, "lookback_seconds": linker.lookback_seconds})
            if answer["run_to_record"]:
                linker.record(answer["run_to_record"], None)
            commit()
            if not answer["more"]:
                self._next_round, self._noted_rule = time.monotonic() + self._seconds, rule
                return
