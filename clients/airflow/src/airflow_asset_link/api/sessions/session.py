"""One operation's connection. Each engine's file has what differs outside sql/."""

from __future__ import annotations

import math
import random
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from typing import Any, ClassVar, TypeVar

from sqlalchemy import text
from sqlalchemy.engine import Connection, CursorResult
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.api.catalogue import AssetLinkError, refusal
from airflow_asset_link.api.sessions.deadline import Deadline
from airflow_asset_link.db.routines import CallFailed, Routines
from airflow_asset_link.db.templates import render

Row = dict[str, Any]
Result = TypeVar("Result")

_ATTEMPTS = 5


class Session(ABC):
    dialect: ClassVar[str]
    # The catalogue's error for each of the engine's.
    errors: ClassVar[dict[object, str]]

    def __init__(self, connection: Connection, schema: str | None, timeout_seconds: float | None) -> None:
        self.connection = connection
        self._schema = schema and connection.dialect.identifier_preparer.quote_identifier(schema)
        # None leaves the server's own, and 0 is none.
        self._timeout_ms = None if timeout_seconds is None else math.ceil(timeout_seconds * 1000)
        self._deadline = Deadline()

    def render(self, name: str) -> str:
        return render(self.dialect, name)

    def query(self, sql: str, values: Mapping[str, object] | None = None) -> list[Row]:
        result = self._execute(sql, values or {})
        return [dict(row) for row in result.mappings()] if result.returns_rows else []

    def stream(self, sql: str, values: Mapping[str, object]) -> Iterator[Row]:
        with closing(self._execute(sql, values, stream_results=True)) as result:
            yield from map(dict, result.mappings())

    def call(self, schema: str, routine: str, arguments: Mapping[str, object]) -> Row:
        self._deadline.check()
        return Routines(schema).call(self.connection, routine, None, arguments)

    def write(self, work: Callable[[], Result]) -> Result:
        """Runs `work` in a transaction, again after a deadlock. The timeout is for the whole of it."""
        self._deadline = Deadline(self._timeout_ms)
        for attempt in range(1, _ATTEMPTS):
            try:
                return self._write_once(work)
            except CallFailed as failure:
                if not failure.deadlock:
                    raise
            self._run("ROLLBACK")
            time.sleep(random.uniform(0, 0.02 * 2**attempt))
        return self._write_once(work)

    def _write_once(self, work: Callable[[], Result]) -> Result:
        with self._writing():
            try:
                result = work()
            except (DBAPIError, CallFailed) as error:
                # Each engine has its own error for being stopped.
                if self._deadline.has_passed and self.translate(error).code != "AL010":
                    raise refusal("timed_out") from error
                raise
            self._deadline.check()
            self._run("COMMIT")
        return result

    def translate(self, error: DBAPIError | CallFailed) -> AssetLinkError:
        cause = getattr(error, "orig", None) or getattr(error.__cause__, "orig", error)
        reason = reason_of(cause)
        if ours := re.search(r"(AL00\d): .*", reason):
            return AssetLinkError(ours[0], ours[1])
        name = self.errors.get(self._code_of(cause))
        if name is None or (name == "not_installed" and not isinstance(error, CallFailed)):
            return AssetLinkError(reason)
        return refusal(name, reason=reason, routine=getattr(error, "routine", None))

    @abstractmethod
    def begin_reading(self) -> None:
        """From now on, queries run in Airflow's schema, in UTC and within the timeout."""

    def keep_cache_small(self) -> None:
        """For what reads each row once. Only SQLite's cache is in this process."""
        return

    def end_reading(self) -> None:
        """Only PostgreSQL reads in a transaction."""
        return

    @abstractmethod
    def _writing(self) -> AbstractContextManager[None]:
        """Begins a transaction that suits every routine. A call still under way at the deadline is stopped."""

    @abstractmethod
    def cancel(self) -> None:
        """From another thread, stops the work for this session."""

    @abstractmethod
    def find_routines(self, names: list[str]) -> dict[str, Row]:
        """Each has its `definition`, unless the server hides it, and whether it is `callable`."""

    @abstractmethod
    def has_right(self, privilege: str, table_name: str) -> bool: ...

    @abstractmethod
    def _code_of(self, cause: BaseException) -> object: ...

    def _execute(self, sql: str, values: Mapping[str, object], **options: bool) -> CursorResult[Any]:
        # As a parameter, a NULL would need a type.
        sql = re.sub(r"(?<![:\w]):(\w+)", lambda name: "NULL" if values[name[1]] is None else name[0], sql)
        return self.connection.execute(text(sql).execution_options(**options), dict(values))

    def _run(self, *statements: str) -> None:
        """For statements with no placeholders. The dialect has doubled any % in the schema's name."""
        for statement in statements:
            self.connection.execute(text(statement.replace("%%", "%").replace(":", r"\:")))


def reason_of(cause: BaseException) -> str:
    """A driver's error in one line. MySQL's drivers put a number before the text."""
    return str(cause.args[-1] if cause.args else cause).strip().partition("\n")[0]
