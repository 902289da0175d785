"""The one way by which the scheduler's step sends a statement that stock Airflow would not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from sqlalchemy.engine import Connection
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.orm import Session

from airflow_asset_link.db.routines import CallFailed, Routines
from airflow_asset_link.db.time_limits import limited


class Calls:
    """Limits their waits. Whatever the database does, they fail with CallFailed, which `Health` then judges."""

    def __init__(self, session: Session, routines: Routines) -> None:
        self.session = session
        self.routines = routines
        self._is_limited = False

    def call(self, routine: str, dag_id: str | None, arguments: Mapping[str, object]) -> dict[str, Any]:
        with self.on_behalf_of(routine, dag_id) as connection:
            return self.routines.call(connection, routine, dag_id, arguments)

    def read(self, routine: str, dag_id: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        """For a routine that takes no lock which this transaction lacks, so that a limit would only cost time."""
        return self.routines.call(self._connect(routine, dag_id), routine, dag_id, arguments)

    @contextmanager
    def on_behalf_of(self, routine: str, dag_id: str | None = None, seconds: int = 0) -> Iterator[Connection]:
        """For any statements that serve `routine`. A block inside another shares its limits, and sends none."""
        was_limited, connection = self._is_limited, self._connect(routine, dag_id)
        try:
            with blaming(routine, dag_id), nullcontext() if was_limited else limited(connection, seconds):
                self._is_limited = True
                yield connection
        finally:
            self._is_limited = was_limited

    def _connect(self, routine: str, dag_id: str | None) -> Connection:
        try:
            return self.session.connection()
        except SQLAlchemyError as error:
            failure = CallFailed(routine, dag_id, str(getattr(error, "orig", error)).partition("\n")[0])
            failure.transient = True
            raise failure from error


@contextmanager
def blaming(routine: str, dag_id: str | None = None) -> Iterator[None]:
    """Alone, it is for a commit, or for a plain read that can wait only where Airflow would."""
    try:
        yield
    except DBAPIError as error:
        raise CallFailed.caused_by(error, routine, dag_id) from error


def roll_back(session: Session) -> None:
    try:
        session.rollback()
    except DBAPIError:
        # The connection has gone, and the transaction with it.
        session.invalidate()
