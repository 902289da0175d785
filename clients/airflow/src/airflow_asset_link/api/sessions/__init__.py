"""Opens an operation's session on whichever engine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.engine import Connection
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.api.sessions.mysql import MysqlSession
from airflow_asset_link.api.sessions.postgres import PostgresSession
from airflow_asset_link.api.sessions.session import Row, Session, reason_of
from airflow_asset_link.api.sessions.sqlite import SqliteSession
from airflow_asset_link.db.routines import CallFailed

__all__ = ["Row", "Session", "open_sessions", "reading_session", "reason_of"]

_SESSIONS: dict[str, type[Session]] = {
    "postgresql": PostgresSession,
    "mysql": MysqlSession,
    "sqlite": SqliteSession,
}

# For the command line, which cancels them on a signal.
open_sessions: set[Session] = set()


@contextmanager
def reading_session(
    connection: Connection, schema: str | None, timeout_seconds: float | None
) -> Iterator[Session]:
    # A session begins its own transactions. SQLAlchemy 1.4 would commit each write unless it had begun one.
    connection = connection.execution_options(isolation_level="AUTOCOMMIT")
    connection.begin()
    session = _SESSIONS[connection.dialect.name](connection, schema, timeout_seconds)
    try:
        session.begin_reading()
        open_sessions.add(session)
        yield session
    except (DBAPIError, CallFailed) as error:
        raise session.translate(error) from error
    finally:
        open_sessions.discard(session)
        # Closing it for good undoes what is not committed, and leaves Airflow no setting.
        connection.invalidate()
