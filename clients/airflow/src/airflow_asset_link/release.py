"""The Airflow releases that the plugin knows, and how they differ."""

from __future__ import annotations

import re
from typing import NamedTuple

# Patch releases count too: 3.3.1 changed which events a run consumes, and left the schema alone.
NEWEST_KNOWN_PATCH = {(3, 0): 6, (3, 1): 8, (3, 2): 2, (3, 3): 2, (3, 4): 1}


class Release(NamedTuple):
    major: int
    minor: int
    patch: int

    @classmethod
    def parse(cls, version: str) -> Release:
        """Raises ValueError for an unknown release. A vendor's suffix, as in 3.1.8+build.2, is ignored."""
        if match := re.fullmatch(r"(\d+)\.(\d+)\.(\d+)(?:\+.+)?", version):
            release = cls(*map(int, match.groups()))
            if release.patch <= NEWEST_KNOWN_PATCH.get((release.major, release.minor), -1):
                return release
        raise ValueError(
            f"Airflow {version} is not a release that this plugin knows; upgrade the plugin, "
            "or set [asset_link] assume_release"
        )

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
                "_select_consumed_asset_events",
                "_delete_consumed_asset_records",
            ]
        return methods
