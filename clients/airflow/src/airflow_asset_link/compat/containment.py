"""Keeps the plugin's own faults away from Airflow, where Airflow can do the work without it."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from airflow_asset_link.compat import metrics

log = logging.getLogger(__name__)


@contextmanager
def contained(work: str) -> Iterator[None]:
    """Logs an exception and goes on after the block. The database's own errors are left to Airflow's retries."""
    try:
        yield
    except DBAPIError:
        raise
    except Exception as error:  # noqa: BLE001
        log.error("Failed to %s, so Airflow goes on without the plugin: %s", work, describe(error))
        metrics.count("failures")


def describe(error: Exception) -> str:
    """In place of a traceback, which Airflow prints with every local variable, and so with every event."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    first_line = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line} ({place.filename}:{place.lineno})"
