"""The Airflow releases that the plugin knows, and how they differ."""

from __future__ import annotations

import logging
import re
from pathlib import Path
from typing import NamedTuple

import airflow

from airflow_asset_link import fingerprints

log = logging.getLogger(__name__)


class Release(NamedTuple):
    """Patch releases count too: 3.3.1 changed which events a run consumes, and left the schema alone."""

    major: int
    minor: int
    patch: int

    @classmethod
    def parse(cls, version: str) -> Release:
        """
        The known release to act as. A vendor's suffix, as in 3.1.8+build.2, is ignored.

        A later patch release counts as the known one whose fingerprints it has. Raises ValueError otherwise.
        """
        problem = f"Airflow {version} is not a release that this plugin knows"
        match = re.fullmatch(r"(\d+)\.(\d+)\.(\d+)(?:\+.+)?", version)
        if match and (siblings := cls._recorded(int(match[1]), int(match[2]))):
            release, newest = cls(*map(int, match.groups())), max(siblings)
            if release <= newest:
                return release
            actual = fingerprints.take(Path(airflow.__file__).parent)
            if twins := [sibling for sibling, hashes in siblings.items() if hashes == actual]:
                log.info("Airflow %s has not changed what the plugin relies on since %s", version, max(twins))
                return max(twins)
            changed = sorted({name for name, _ in actual.items() ^ siblings[newest].items()})
            problem += f", and since {newest} it has changed {', '.join(changed)}"
        raise ValueError(f"{problem}; upgrade the plugin, or set [asset_link] assume_release")

    @classmethod
    def _recorded(cls, major: int, minor: int) -> dict[Release, dict[str, str]]:
        return {
            cls(*map(int, version.split("."))): hashes
            for version, hashes in fingerprints.recorded().items()
            if version.startswith(f"{major}.{minor}.")
        }

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"

    @property
    def has_partitions(self) -> bool:
        return self >= (3, 2, 0)

    @property
    def backlog_follows_catchup(self) -> bool:
        return self >= (3, 3, 1)

    @property
    def queues_each_event(self) -> bool:
        return self >= (3, 4, 0)

    @property
    def wrapped_methods(self) -> list[str]:
        """The private methods of SchedulerJobRunner that the plugin relies on."""
        methods = ["_create_dagruns_for_dags", "_create_dag_runs_asset_triggered", "_process_executor_events"]
        if self.has_partitions:
            methods += ["_create_dagruns_for_partitioned_asset_dags"]
        if self.queues_each_event:
            methods += [
                "_create_dag_runs",
                "_get_current_dag",
                "_lock_queued_asset_records",
                "_is_asset_condition_met",
                "_select_consumed_asset_events",
                "_queue_next_backlog_events",
                "_delete_consumed_asset_records",
            ]
        return methods
