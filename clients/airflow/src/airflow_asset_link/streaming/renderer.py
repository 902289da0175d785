"""Calls a routine that renders a page of events."""

import logging
import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy.engine import Connection

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.compat.feature import Feature
from airflow_asset_link.db.lookout import Lookout
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)

MOST_EVENTS = 1000


class Renderer:
    """Requests' threads share one, so it remembers nothing of one request's faults."""

    def __init__(self, feature: Feature, routine: str, options: Options) -> None:
        self.routine, self._gauge = routine, feature.gauge
        self._recheck_seconds, self._next_complaint = options.recheck_seconds, time.monotonic()
        self._lookout = Lookout({routine}, options, feature.instead)

    def may_be_installed(self) -> bool:
        return self.routine in self._lookout.routines.installed or self._lookout.is_due()

    def is_installed(self, connection: Connection) -> bool:
        found = self._lookout.finds(connection)
        self._set_gauge(found)
        return found

    def call(self, connection: Connection, arguments: Mapping[str, object]) -> dict[str, Any]:
        return self._lookout.routines.call(connection, self.routine, None, arguments)

    def count_fallback(self) -> None:
        metrics.count("fallbacks", routine=self.routine)

    def report(self, failure: Exception) -> None:
        metrics.count("failures", routine=self.routine)
        self.count_fallback()
        self._set_gauge(False)
        self._lookout.look_again()
        if time.monotonic() >= self._next_complaint:
            self._next_complaint = time.monotonic() + self._recheck_seconds
            log.error("%s. Airflow renders those events itself", describe(failure))

    def _set_gauge(self, is_active: bool) -> None:
        if self._gauge:
            metrics.gauge(self._gauge, int(is_active))


def next_size(asked: int, got: int) -> int:
    """A page that large events cut short was rendered in full, so the next one asks for fewer."""
    return min(got * (2 if got < asked else 10), MOST_EVENTS)
