"""MySQL has no time limit for a CALL or a transaction.

So a second connection sends one statement, which sleeps and then kills the first.
The server carries it out even if this process hangs or dies.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any
from uuid import uuid4

from sqlalchemy.engine import Connection
from sqlalchemy.exc import SQLAlchemyError

from airflow_asset_link.api.sessions.deadline import Deadline


@contextmanager
def watchdog(connection: Connection, deadline: Deadline) -> Iterator[None]:
    """Inside it, the deadline ends the connection."""
    driver_error = connection.dialect.dbapi.Error  # type: ignore[union-attr]
    other: Any = None
    # Without it, the deadline is still checked between calls.
    with suppress(driver_error):
        # From a pool of its own, since the caller's may have no connection to spare.
        other = connection.engine.pool.recreate().connect() if deadline.left_ms else None
    if other is None:
        yield
        return

    # Each finds the other by a named lock. Behind a proxy, an id could be a stranger's.
    writing, watching = f"'asset_link:{uuid4()}'", f"'asset_link:{uuid4()}'"

    def watch() -> None:
        seconds = deadline.left_ms / 1000
        is_overdue = f"GET_LOCK({watching}, 0) AND IS_USED_LOCK({writing}) AND NOT SLEEP({seconds})"
        # With nobody to kill, it fails.
        with suppress(driver_error):
            other.cursor().execute(f"KILL CONNECTION IF({is_overdue}, IS_USED_LOCK({writing}), 0)")
        other.invalidate()

    connection.exec_driver_sql(f"DO GET_LOCK({writing}, 0)")
    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        with suppress(SQLAlchemyError):
            connection.exec_driver_sql(f"KILL QUERY IF(RELEASE_LOCK({writing}), IS_USED_LOCK({watching}), 0)")
        watcher.join(timeout=1)
