"""The `asset_link.*` metrics, sent through whatever backend Airflow has. docs/monitoring.md lists them."""

from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

stats: Any = None
for _home in ("airflow._shared.observability.metrics.stats", "airflow.stats"):  # From 3.2, and before.
    with suppress(ImportError, AttributeError):
        stats = stats or resolve_name(f"{_home}:Stats")


def count(name: str, amount: int = 1, **tags: str) -> None:
    with suppress(Exception):  # No work may fail for want of a metric.
        stats.incr(f"asset_link.{name}", amount, tags=tags)


def gauge(name: str, value: int, **tags: str) -> None:
    with suppress(Exception):
        stats.gauge(f"asset_link.{name}", value, tags=tags)
