"""An operation's connection to MySQL."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from sqlalchemy.exc import DBAPIError

from airflow_asset_link.api.sessions.mysql_watchdog import watchdog
from airflow_asset_link.api.sessions.session import Row, Session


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
        with watchdog(self.connection, self._deadline):
            yield

    def cancel(self) -> None:
        with self.connection.engine.connect() as other:
            other.exec_driver_sql(f"KILL {self._id}")

    def find_routines(self, names: list[str]) -> dict[str, Row]:
        visible = {row["name"]: row["definition"] for row in self.query(self.render("catalog.routines"))}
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
