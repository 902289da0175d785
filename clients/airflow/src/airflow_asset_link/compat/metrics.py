"""The `asset_link.*` metrics, sent through whatever backend Airflow has. docs/reference/metrics.md lists them."""

import os
import re
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from threading import Lock
from typing import Any

from airflow.configuration import conf

# Airflow refuses a StatsD name of more than 250 characters, or with other characters than these.
_LONGEST_DAG_ID = 200
_UNFIT_FOR_STATSD = re.compile(r"[^A-Za-z0-9_.-]")

stats: Any = None
for _home in ("airflow._shared.observability.metrics.stats", "airflow.stats"):  # From 3.2, and before.
    with suppress(ImportError, AttributeError):
        stats = stats or resolve_name(f"{_home}:Stats")

# A worker that was forked while our thread was sending would inherit the backend's locks, held for good.
_sending = Lock()
os.register_at_fork(
    before=_sending.acquire, after_in_parent=_sending.release, after_in_child=_sending.release
)


def are_on() -> bool:
    return stats is not None and any(map(_is_set, ("statsd_datadog_enabled", "statsd_on", "otel_on")))


def count(name: str, amount: int = 1, **tags: str) -> None:
    with suppress(Exception):  # No work may fail for want of a metric.
        stats.incr(f"asset_link.{name}", amount, tags=tags)


def gauge(name: str, value: int, **tags: str) -> None:
    with suppress(Exception):
        stats.gauge(f"asset_link.{name}", value, tags=tags)


def gauge_of_dag(name: str, value: int, dag_id: str) -> None:
    """Plain StatsD drops tags, so that each Dag would overwrite the last. There the Dag goes in the name."""
    with _sending:
        if _is_set("statsd_datadog_enabled") or not _is_set("statsd_on"):
            gauge(name, value, dag_id=dag_id)
            return
        fit = _UNFIT_FOR_STATSD.sub("_", dag_id)[:_LONGEST_DAG_ID]
        if _is_set("statsd_influxdb_enabled"):
            gauge(name, value, dag_id=fit)
        else:
            gauge(f"{name}.{fit}", value)


@cache
def _is_set(option: str) -> bool:
    with suppress(Exception):
        return bool(conf.getboolean("metrics", option, fallback=False))
    return False
