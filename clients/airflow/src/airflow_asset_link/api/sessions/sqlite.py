"""An operation's connection to SQLite."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import ClassVar

from airflow_asset_link.api.catalogue import refusal
from airflow_asset_link.api.sessions.deadline import Deadline
from airflow_asset_link.api.sessions.session import Row, Session
from airflow_asset_link.db.routines import Routines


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
        self.connection.connection.create_function("asset_link_in_time", 1, self._in_time)
        self.connection.connection.create_function("asset_link_contains", 2, _contains)
        # An audit probes all over the file.
        self._run(f"PRAGMA cache_size = -{self._AUDIT_CACHE_KB}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        patience_ms = self.connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
        self._run(
            f"PRAGMA busy_timeout = {min(patience_ms, self._timeout_ms or patience_ms)}", "BEGIN IMMEDIATE"
        )
        yield

    def query(self, sql: str, values: Mapping[str, object] | None = None) -> list[Row]:
        self._deadline = Deadline(self._timeout_ms)
        return super().query(sql, values)

    def stream(self, sql: str, values: Mapping[str, object]) -> Iterator[Row]:
        # Sorting takes as much memory as the cache may.
        self.keep_cache_small()
        self._deadline = Deadline(self._timeout_ms)
        return super().stream(sql, values)

    def keep_cache_small(self) -> None:
        self._run(f"PRAGMA cache_size = -{self._STREAM_CACHE_KB}")

    @cached_property
    def _routines(self) -> Routines:
        return Routines.find(self.connection, None)

    def call(self, schema: str, routine: str, arguments: Mapping[str, object]) -> Row:
        if routine not in self._routines.installed:
            raise refusal("not_installed", routine=routine)
        self._deadline.check()
        driver = self.connection.connection
        driver.set_progress_handler(lambda: self._deadline.has_passed, self._STEPS_BETWEEN_CHECKS)
        try:
            return self._routines.call(self.connection, routine, None, arguments)
        finally:
            driver.set_progress_handler(None, 0)

    def cancel(self) -> None:
        """SQLite works in this process, and ends with it."""

    def find_routines(self, names: list[str]) -> dict[str, Row]:
        if not self._routines.installed:
            return {}
        return {row["name"]: {**row, "callable": True} for row in self.query(self.render("catalog.routines"))}

    def has_right(self, privilege: str, table_name: str) -> bool:
        return privilege == "SELECT" or os.access(self.query("PRAGMA database_list")[0]["file"], os.W_OK)

    def _in_time(self, _column: object) -> bool:
        if self._deadline.has_passed:
            raise TimeoutError
        return True

    def _code_of(self, cause: BaseException) -> object:
        return str(cause)


def _contains(text: str | None, pattern: str) -> bool:
    return re.search(pattern, text or "", re.IGNORECASE) is not None
