"""Which Dags have a cap on a run's events."""

from __future__ import annotations

import logging
import time
from typing import Any

from airflow_asset_link.db.routines import CAP
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)

_TAG = "max_events_per_run:"
PARTITIONED = "a partition's run must be whole"
_EXEMPTIONS = {
    "and_condition": "it needs several assets, so the rest of its events could start no run",
    "asset_gated": "it needs both a time and an asset, so the rest of its events could start no run",
    "partitioned": PARTITIONED,
}


class Caps:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._said: set[str] = set()
        self._exemptions: dict[str, str] = {}
        self._next_whole_look = time.monotonic() + options.recheck_seconds

    def of(self, linker: Linker, dag: Any) -> int:
        """0 if the Dag's next run has none."""
        self._exemptions.pop(dag.dag_id, None)
        if self._options.mode != "on" or not (self._options.max_events_per_run or _tagged_caps(dag)):
            return 0
        if not linker.can_cap:
            self._exemptions[dag.dag_id] = "its routines are missing or have failed; run `airflow db migrate`"
            return 0
        return self.ask(linker, dag.dag_id)

    def ask(self, linker: Linker, dag_id: str) -> int:
        answer = linker.calls.read(
            CAP, dag_id, {"dag_id": dag_id, "max_events": self._options.max_events_per_run}
        )
        if tag := answer["wrong_tag"]:
            self._say(
                logging.ERROR,
                f"Ignoring the tag {tag!r} of Dag {dag_id}: give one {_TAG}N, with a whole number",
            )
        if answer["exemption"]:
            self._exemptions[dag_id] = _EXEMPTIONS[answer["exemption"]]
        return int(answer["max_events"])

    def note_whole_run(self, linker: Linker, run: Any, why: str | None = None) -> None:
        """Says why a run has more events than its Dag's cap, if it has. `why` is for a Dag that `of` was not asked about."""
        why = why or self._exemptions.get(run.dag_id)
        numbers = [int(text) for text in _tagged_caps(run.dag) if text.isdecimal()]
        cap = numbers[0] if numbers else self._options.max_events_per_run
        if why and self._options.mode == "on" and 0 < cap < linker.events_in(run):
            self._say(logging.WARNING, f"Dag {run.dag_id} is not capped: {why}")

    def is_time_for_a_whole_look(self) -> bool:
        """Now and then 3.4's whole queue is read, in case only older rows meet some Dag's condition."""
        if is_time := time.monotonic() >= self._next_whole_look:
            self._next_whole_look = time.monotonic() + self._options.recheck_seconds
        return is_time

    def _say(self, level: int, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.log(level, "%s", message)


def _tagged_caps(dag: Any) -> list[str]:
    return [tag[len(_TAG) :].strip() for tag in dag.tags if tag.lower().startswith(_TAG)]
