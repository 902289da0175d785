"""One operation's connection. Everything that differs between engines, outside sql/, is here."""

from __future__ import annotations

import math
import os
import random
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, ClassVar, TypeVar

from sqlalchemy import text
from sqlalchemy.engine import Connection, CursorResult
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.api.catalogue import AssetLinkError, refusal
from airflow_asset_link.api.deadline import Deadline
from airflow_asset_link.api.mysql_watchdog import watchdog
from airflow_asset_link.db.routines import CallFailed, Routines, sqlstate_of
from airflow_asset_link.db.shipped import read_queries

Row = dict[str, Any]
Result = TypeVar("Result")

_ATTEMPTS = 5


class Session(ABC):
    dialect: ClassVar[str]
    # The catalogue's error for each of the engine's.
    errors: ClassVar[dict[object, str]]

    def __init__(self, connection: Connection, schema: str | None, timeout_seconds: float | None) -> None:
        self.queries = read_queries(self.dialect)
        self._connection = connection
        self._schema = schema and connection.dialect.identifier_preparer.quote_identifier(schema)
        # None leaves the server's own, and 0 is none.
        self._timeout_ms = None if timeout_seconds is None else math.ceil(timeout_seconds * 1000)
        self._deadline = Deadline()

    def query(self, sql: str, values: Mapping[str, object] | None = None) -> list[Row]:
        result = self._execute(sql, values or {})
        return [dict(row) for row in result.mappings()] if result.returns_rows else []

    def stream(self, sql: str, values: Mapping[str, object]) -> Iterator[Row]:
        with closing(self._execute(sql, values, stream_results=True)) as result:
            yield from map(dict, result.mappings())

    def call(self, schema: str, routine: str, arguments: Mapping[str, object]) -> Row:
        self._deadline.check()
        return Routines(schema).call(self._connection, routine, None, arguments)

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
        return self._connection.execute(text(sql).execution_options(**options), dict(values))

    def _run(self, *statements: str) -> None:
        """For statements with no placeholders. The dialect has doubled any % in the schema's name."""
        for statement in statements:
            self._connection.execute(text(statement.replace("%%", "%").replace(":", r"\:")))


class PostgresSession(Session):
    dialect = "postgres"
    errors: ClassVar[dict[object, str]] = {
        "25P03": "timed_out",
        "42501": "missing_right",
        "42883": "not_installed",
        "55P03": "locked",
        "57014": "timed_out",
    }

    def begin_reading(self) -> None:
        # Every setting is the transaction's, so none is left on a pooled backend.
        self._run("BEGIN READ ONLY", "SET LOCAL TimeZone = 'UTC'", "SET LOCAL jit = off")
        if self._schema:
            self._run(f"SET LOCAL search_path = {self._schema}")
        self.query(self.queries["install.enter_schema"])
        if self._timeout_ms is not None:
            self._run(f"SET LOCAL statement_timeout = {self._timeout_ms}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._run("BEGIN ISOLATION LEVEL READ COMMITTED")
        yield

    def call(self, schema: str, routine: str, arguments: Mapping[str, object]) -> Row:
        # Each call gets the time that is left. The server keeps to these if we hang or die.
        left_ms = self._deadline.left_ms
        idle = f", set_config('idle_in_transaction_session_timeout', '{left_ms}', true)" if left_ms else ""
        self._run(
            f"SELECT set_config('statement_timeout', '{left_ms}', true), "
            f"set_config('lock_timeout', '{self._deadline.lock_wait_ms}', true){idle}"
        )
        return super().call(schema, routine, arguments)

    def end_reading(self) -> None:
        self._run("ROLLBACK")

    def stream(self, sql: str, values: Mapping[str, object]) -> Iterator[Row]:
        # The drivers' own cursors refuse a transaction that they did not begin.
        self.query(f"DECLARE asset_link_rows NO SCROLL CURSOR FOR {sql}", values)
        while rows := self.query("FETCH 1000 FROM asset_link_rows"):
            yield from rows

    def cancel(self) -> None:
        self._connection.connection.cancel()

    def find_routines(self, names: list[str]) -> dict[str, Row]:
        return {row["name"]: row for row in self.query(self.queries["catalog.routines"])}

    def has_right(self, privilege: str, table_name: str) -> bool:
        # A row lock needs UPDATE on any one column.
        check = "has_any_column_privilege" if privilege == "UPDATE" else "has_table_privilege"
        return bool(self.query(f"SELECT {check}('{table_name}', '{privilege}') AS granted")[0]["granted"])

    def _code_of(self, cause: BaseException) -> object:
        return sqlstate_of(cause)


class MysqlSession(Session):
    dialect = "mysql"
    errors: ClassVar[dict[object, str]] = {
        **dict.fromkeys((1044, 1142, 1143, 1370), "missing_right"),
        1049: "no_schema",
        1205: "locked",
        1305: "not_installed",
        3024: "timed_out",
    }
    _WRONG_ARGUMENT_COUNT = 1318
    _LONGEST_WAIT_SECONDS = 31_536_000
    _AUDIT_MEMORY_BYTES = 128 * 2**20
    _STATEMENT_NEEDING: ClassVar[dict[str, str]] = {
        "SELECT": "SELECT 1 FROM {}",
        "INSERT": "INSERT INTO {} () VALUES ()",
        "UPDATE": "SELECT 1 FROM {} FOR UPDATE",
        "DELETE": "DELETE FROM {}",
    }

    def begin_reading(self) -> None:
        self._id = self.query("SELECT CONNECTION_ID() AS id")[0]["id"]
        self._run("SET time_zone = '+00:00'")
        if self._schema:
            self._run(f"USE {self._schema}")
        if self._timeout_ms is not None:
            # An audit groups every link, which takes three times as long on disk.
            self._run(
                f"SET max_execution_time = {self._timeout_ms}, tmp_table_size = {self._AUDIT_MEMORY_BYTES}"
            )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        seconds = math.ceil(self._deadline.lock_wait_ms / 1000) or self._LONGEST_WAIT_SECONDS
        self._run(
            f"SET innodb_lock_wait_timeout = {seconds}, lock_wait_timeout = {seconds}",
            # At the server's default, INSERT ... SELECT blocks producers.
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            "START TRANSACTION",
        )
        with watchdog(self._connection, self._deadline):
            yield

    def cancel(self) -> None:
        with self._connection.engine.connect() as other:
            other.exec_driver_sql(f"KILL {self._id}")

    def find_routines(self, names: list[str]) -> dict[str, Row]:
        visible = {row["name"]: row["definition"] for row in self.query(self.queries["catalog.routines"])}
        # No routine takes so many arguments, so this never runs one. How it fails says what is there.
        answers = {name: self._error_from(f"CALL {name}(0, 0, 0, 0, 0, 0, 0, 0, 0)") for name in names}
        return {
            name: {"definition": visible.get(name), "callable": answer == self._WRONG_ARGUMENT_COUNT}
            for name, answer in answers.items()
            if self.errors.get(answer) != "not_installed"
        }

    def has_right(self, privilege: str, table_name: str) -> bool:
        # Preparing checks rights, those from roles too, and runs nothing.
        statement = self._STATEMENT_NEEDING[privilege].format(table_name)
        return self._error_from(f"PREPARE asset_link_probe FROM '{statement}'") is None

    def _error_from(self, statement: str) -> object:
        try:
            self._run(statement)
        except DBAPIError as error:
            code = self._code_of(error.orig or error)
            if code != self._WRONG_ARGUMENT_COUNT and self.errors.get(code) not in (
                "missing_right",
                "not_installed",
            ):
                raise
            return code
        return None

    def _code_of(self, cause: BaseException) -> object:
        return next(iter(cause.args), None)


class SqliteSession(Session):
    dialect = "sqlite"
    # Before Python 3.11 the driver gives no code, so these are SQLite's own texts for its codes.
    errors: ClassVar[dict[object, str]] = {
        "attempt to write a readonly database": "read_only",
        "database is locked": "locked",
        "user-defined function raised exception": "timed_out",
    }
    _AUDIT_CACHE_KB = 128_000
    _STREAM_CACHE_KB = 2000
    _STEPS_BETWEEN_CHECKS = 10_000

    def begin_reading(self) -> None:
        if self._schema not in (None, "", '"main"'):
            raise refusal("no_schemas")
        self._connection.connection.create_function("asset_link_in_time", 1, self._in_time)
        # An audit probes all over the file.
        self._run(f"PRAGMA cache_size = -{self._AUDIT_CACHE_KB}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        patience_ms = self._connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
        self._run(
            f"PRAGMA busy_timeout = {min(patience_ms, self._timeout_ms or patience_ms)}", "BEGIN IMMEDIATE"
        )
        yield

    def query(self, sql: str, values: Mapping[str, object] | None = None) -> list[Row]:
        self._deadline = Deadline(self._timeout_ms)
        return super().query(sql, values)

    def stream(self, sql: str, values: Mapping[str, object]) -> Iterator[Row]:
        # Sorting takes as much memory as the cache may.
        self._run(f"PRAGMA cache_size = -{self._STREAM_CACHE_KB}")
        return super().stream(sql, values)

    def call(self, schema: str, routine: str, arguments: Mapping[str, object]) -> Row:
        routines = Routines.find(self._connection, None)
        if routine not in routines.installed:
            raise refusal("not_installed", routine=routine)
        self._deadline.check()
        driver = self._connection.connection
        driver.set_progress_handler(lambda: self._deadline.has_passed, self._STEPS_BETWEEN_CHECKS)
        try:
            return routines.call(self._connection, routine, None, arguments)
        finally:
            driver.set_progress_handler(None, 0)

    def cancel(self) -> None:
        """SQLite works in this process, and ends with it."""

    def find_routines(self, names: list[str]) -> dict[str, Row]:
        if not Routines.find(self._connection, None).installed:
            return {}
        return {
            row["name"]: {**row, "callable": True} for row in self.query(self.queries["catalog.routines"])
        }

    def has_right(self, privilege: str, table_name: str) -> bool:
        return privilege == "SELECT" or os.access(self.query("PRAGMA database_list")[0]["file"], os.W_OK)

    def _in_time(self, _column: object) -> bool:
        if self._deadline.has_passed:
            raise TimeoutError
        return True

    def _code_of(self, cause: BaseException) -> object:
        return str(cause)


_SESSIONS: dict[str, type[Session]] = {
    "postgresql": PostgresSession,
    "mysql": MysqlSession,
    "sqlite": SqliteSession,
}

# For the command line, which cancels them on a signal.
open_sessions: set[Session] = set()


def reason_of(cause: BaseException) -> str:
    """A driver's error in one line. MySQL's drivers put a number before the text."""
    return str(cause.args[-1] if cause.args else cause).strip().partition("\n")[0]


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
