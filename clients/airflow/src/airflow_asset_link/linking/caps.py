"""Which Dags have a cap on a run's events."""

import logging
import time
from typing import Any

from airflow_asset_link.db.routines import CAP
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)

_TAG = "max_events_per_run:"
_EXEMPTIONS = {
    "and_condition": "it needs several assets, so the rest of its events could start no run",
    "asset_gated": "it also waits for a time, so the rest of its events could start no run",
    "partitioned": "a partition's run must be whole",
}


class Caps:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._said: set[str] = set()
        self._next_whole_look = time.monotonic() + options.recheck_seconds

    def is_wanted(self, dag: Any) -> bool:
        """Spares the call where nobody has asked for a cap."""
        tagged = any(tag.lower().startswith(_TAG) for tag in dag.tags)
        return self._options.mode == "on" and bool(self._options.max_events_per_run or tagged)

    def of(self, linker: Linker, dag: Any) -> int:
        """0 if the Dag's next run has none."""
        if not self.is_wanted(dag):
            return 0
        if not linker.can_cap:
            self.say_not_capped(dag, "its routines are missing or have failed; run `airflow db migrate`")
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
            self._say(logging.WARNING, f"Dag {dag_id} is not capped: {_EXEMPTIONS[answer['exemption']]}")
        return int(answer["max_events"])

    def say_not_capped(self, dag: Any, why: str) -> None:
        if self.is_wanted(dag):
            self._say(logging.WARNING, f"Dag {dag.dag_id} is not capped: {why}")

    def is_time_for_a_whole_look(self) -> bool:
        """Now and then 3.4's whole queue is read, in case only older rows meet some Dag's condition."""
        if is_time := time.monotonic() >= self._next_whole_look:
            self._next_whole_look = time.monotonic() + self._options.recheck_seconds
        return is_time

    def _say(self, level: int, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.log(level, "%s", message)
