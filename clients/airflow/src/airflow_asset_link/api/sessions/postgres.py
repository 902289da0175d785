"""An operation's connection to PostgreSQL."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import ClassVar

from airflow_asset_link.api.sessions.session import Row, Session
from airflow_asset_link.db.routines import sqlstate_of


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
        self.query(self.render("install.enter_schema"))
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
        self._run("CLOSE asset_link_rows")

    def cancel(self) -> None:
        self.connection.connection.cancel()

    def find_routines(self, names: list[str]) -> dict[str, Row]:
        return {row["name"]: row for row in self.query(self.render("catalog.routines"))}

    def has_right(self, privilege: str, table_name: str) -> bool:
        # A row lock needs UPDATE on any one column.
        check = "has_any_column_privilege" if privilege == "UPDATE" else "has_table_privilege"
        return bool(self.query(f"SELECT {check}('{table_name}', '{privilege}') AS granted")[0]["granted"])

    def _code_of(self, cause: BaseException) -> object:
        return sqlstate_of(cause)
