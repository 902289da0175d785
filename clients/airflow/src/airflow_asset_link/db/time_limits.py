"""Limits how long our statements take on a connection of Airflow's, and leaves it as it was for Airflow's own."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from threading import Timer
from uuid import uuid4

from sqlalchemy.engine import Connection
from sqlalchemy.exc import SQLAlchemyError

# The least that MySQL takes.
LOCK_WAIT_SECONDS = 1
_SQLITE_STEPS_BETWEEN_CHECKS = 100_000


def limited(connection: Connection, seconds: int = 0) -> AbstractContextManager[None]:
    """Each wait for a lock ends soon. With `seconds`, so does a statement that takes longer than that."""
    limit = {"postgresql": _on_postgres, "mysql": _on_mysql, "sqlite": _on_sqlite}[connection.dialect.name]
    return limit(connection, seconds)


@contextmanager
def _on_postgres(connection: Connection, seconds: int) -> Iterator[None]:
    """The settings are the transaction's, so the rollback that follows a failure undoes them."""
    limits = {"lock_timeout": LOCK_WAIT_SECONDS, **({"statement_timeout": seconds} if seconds else {})}
    # A shorter limit of the operator's stays.
    lowering = ", ".join(
        f"current_setting('{name}'), set_config('{name}', CAST(CAST(1000 * EXTRACT(epoch FROM LEAST("
        f"CAST(NULLIF(current_setting('{name}'), '0') AS interval), '{most} s')) AS integer) AS text), true)"
        for name, most in limits.items()
    )
    before = connection.exec_driver_sql(f"SELECT {lowering}").one()[::2]
    yield
    connection.exec_driver_sql(
        "SELECT " + ", ".join(f"set_config('{name}', %s, true)" for name in limits), tuple(before)
    )


@contextmanager
def _on_mysql(connection: Connection, seconds: int) -> Iterator[None]:
    """One setting is for rows and one for tables. Both are the session's, so they outlive a rollback."""
    connection.exec_driver_sql(
        "SET @asset_link_row_wait = @@innodb_lock_wait_timeout, @asset_link_table_wait = @@lock_wait_timeout, "
        f"innodb_lock_wait_timeout = {LOCK_WAIT_SECONDS}, lock_wait_timeout = {LOCK_WAIT_SECONDS}"
    )
    undoing = (
        "SET innodb_lock_wait_timeout = @asset_link_row_wait, lock_wait_timeout = @asset_link_table_wait"
    )
    with _undone_by(connection, undoing), _killed_after(connection, seconds) if seconds else nullcontext():
        yield


@contextmanager
def _killed_after(connection: Connection, seconds: int) -> Iterator[None]:
    """MySQL has no time limit for a CALL. A named lock finds the connection, since behind a proxy an id could be a stranger's."""
    name = f"'asset_link:{uuid4()}'"

    def kill() -> None:
        with suppress(connection.dialect.dbapi.Error):  # type: ignore[union-attr]
            # From a pool of its own, since Airflow's may have no connection to spare.
            other = connection.engine.pool.recreate().connect()
            try:
                other.cursor().execute(f"KILL CONNECTION IS_USED_LOCK({name})")
            finally:
                other.invalidate()

    connection.exec_driver_sql(f"DO GET_LOCK({name}, 0)")
    timer = Timer(seconds, kill)
    with _undone_by(connection, f"DO RELEASE_LOCK({name})"):
        with suppress(RuntimeError):  # A process that can start no thread still has its work to do.
            timer.start()
        try:
            yield
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()


@contextmanager
def _on_sqlite(connection: Connection, seconds: int) -> Iterator[None]:
    """Its one lock is the whole file's. A step that makes runs holds that already, or would wait for it on stock too."""
    if not seconds:
        yield
        return
    driver, deadline = connection.connection, time.monotonic() + seconds
    patience_ms = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {min(patience_ms, 1000 * LOCK_WAIT_SECONDS)}")
    with _undone_by(connection, f"PRAGMA busy_timeout = {patience_ms}"):
        driver.set_progress_handler(lambda: time.monotonic() > deadline, _SQLITE_STEPS_BETWEEN_CHECKS)
        try:
            yield
        finally:
            driver.set_progress_handler(None, 0)


@contextmanager
def _undone_by(connection: Connection, statement: str) -> Iterator[None]:
    """A connection on which `statement` fails is closed, so that Airflow never gets it back with our settings."""

    def undo() -> None:
        try:
            connection.exec_driver_sql(statement)
        except SQLAlchemyError:
            connection.invalidate()
            raise

    try:
        yield
    except BaseException:
        with suppress(SQLAlchemyError):
            undo()
        raise
    undo()
