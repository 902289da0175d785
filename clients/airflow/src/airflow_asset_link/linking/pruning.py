"""Calls asset_link_prune, which deletes our rows once their Dag or their event is gone."""

from __future__ import annotations

import time

from airflow_asset_link.db.routines import PRUNE
from airflow_asset_link.linking.chores import Chores
from airflow_asset_link.options import Options

_SECONDS_BETWEEN_PAGES = 30


class Pruning:
    """Nothing waits for it, so a step makes one call at most."""

    def __init__(self, options: Options) -> None:
        self._seconds = min(_SECONDS_BETWEEN_PAGES, options.recheck_seconds)
        self._next_page = time.monotonic()
        self._after_dag_id = ""

    def page_if_due(self, chores: Chores) -> None:
        if time.monotonic() < self._next_page:
            return
        if answer := chores.call(PRUNE, after_dag_id=self._after_dag_id):
            self._after_dag_id = answer["next_dag_id"]
            self._next_page = time.monotonic() + (0 if answer["more"] else self._seconds)
