"""The `asset_link.*` metrics, sent through whatever backend Airflow has. docs/monitoring.md lists them."""

from __future__ import annotations

try:
    from airflow._shared.observability.metrics.stats import Stats
except ImportError:  # Before Airflow 3.2.
    from airflow.stats import Stats


def count(name: str, amount: int = 1, **tags: str) -> None:
    Stats.incr(f"asset_link.{name}", amount, tags=tags)


def gauge(name: str, value: int, **tags: str) -> None:
    Stats.gauge(f"asset_link.{name}", value, tags=tags)
