"""Applies the files that `asset-link migrate` applies, under its lock and ledger and with its refusals."""

from __future__ import annotations

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from sqlalchemy.exc import DBAPIError

from airflow_asset_link.db.routines import sqlstate_of
from airflow_asset_link.db.shipped import (
    TABLES,
    Migration,
    latest_by_routine,
    newer_than_shipped,
    read_migrations,
)
from airflow_asset_link.db.templates import choose_branches, render

if TYPE_CHECKING:
    from sqlalchemy.engine import Connection, Engine

_BUSY = "AL010: gave up waiting for another installer's lock; try again when it has finished"
_POSTGRES_LOCK_NOT_AVAILABLE = "55P03"
_POSTGRES_ACCESS_DENIED = "42501"
_MYSQL_ACCESS_DENIED = (1044, 1142, 1143, 1227, 1370)


class Refusal(Exception):
    """Its text starts with one of the project's error codes."""


class State(NamedTuple):
    pending: list[Migration]
    damaged: list[Migration]
    # In the ledger and not in this package, so from a newer one.
    unknown: list[str]


class Migrated(NamedTuple):
    applied: list[str]
    restored: list[str]


class Installer(ABC):
    dialect: ClassVar[str]

    def __init__(self, connection: Connection, schema: str | None) -> None:
        self._connection = connection
        self._schema = schema and connection.dialect.identifier_preparer.quote_schema(schema)
        self._shipped = read_migrations(self.dialect)

    def migrate(self) -> Migrated:
        """Installs or upgrades the routines, and restores missing or changed ones."""
        self._enter()
        state = self._read_state()
        _refuse_newer(state.unknown)
        for migration in state.damaged:
            self._apply(migration)
        # With nothing pending, an account that may create nothing has nothing to complain of.
        if state.pending:
            self._ask("install.ledger")
        # A first install needs only each routine's latest migration. The others convert what earlier versions stored.
        needed = latest_by_routine(self._shipped) if state.pending == self._shipped else state.pending
        for migration in sorted(state.pending, key=lambda each: each in needed):
            if migration in needed:
                self._apply(migration)
            self._run(render(self.dialect, "install.record", name=migration.name))
        self._run("COMMIT")
        return Migrated([each.name for each in state.pending], [each.routine for each in state.damaged])

    def take_over(self) -> list[str]:
        """After `migrate`, makes other accounts' routines this one's, where that matters."""
        return []

    def uninstall(self, *, dry_run: bool) -> dict[str, Any]:
        """Airflow's tables may be gone already."""
        self._enter()
        [found] = self._ask("inspect/survey.tables")
        applied = [row.name for row in self._ask("inspect/status.ledger")] if found.has_ledger else []
        _refuse_newer(newer_than_shipped(applied, self._shipped))
        ours = dict.fromkeys(
            each.routine for each in [*self._shipped, *(Migration(name, "") for name in applied)]
        )
        there = {row.name for row in self._find_routines(found)}
        routines = [routine for routine in ours if routine in there]
        tables = [row.name for row in self._ask("inspect/status.our_tables")]
        flags = {name: bool(value) for name, value in found._mapping.items()}
        [record] = self._run(choose_branches(render(self.dialect, "inspect/status.record"), flags))
        if not dry_run:
            # The tables first: they need the right that an account is likeliest to lack, and MySQL undoes no DDL.
            for table in tables:
                self._run(f"DROP TABLE {table}")
            # SQLite's routines go with their table.
            for routine in routines if self.dialect != "sqlite" else []:
                self._run(f"DROP PROCEDURE {routine}")
            self._run("COMMIT")
        return {"removed": routines + tables, **({"discarded": dict(record._mapping)} if any(record) else {})}

    def is_up_to_date(self) -> bool:
        """A newer install counts: it keeps every routine of this version."""
        self._enter()
        state = self._read_state()
        return bool(state.unknown) or not (state.pending or state.damaged)

    def _read_state(self) -> State:
        [tables] = self._ask("inspect/survey.tables")
        if tables.error:
            raise Refusal("AL003: this account sees no Airflow 3 tables here; check the database and schema")
        ledger = self._ask("inspect/status.ledger") if tables.has_ledger else []
        applied = {row.name for row in ledger}
        definitions = {row.name: row.definition for row in self._find_routines(tables)}

        def is_damaged(migration: Migration) -> bool:
            if migration.routine == TABLES:
                return not tables.has_all_our_tables
            if migration.routine not in definitions:
                return True
            # MySQL hides the text from all but the account that made it.
            definition = definitions[migration.routine]
            return definition is not None and not migration.defines(definition)

        promised = [migration for migration in latest_by_routine(self._shipped) if migration.name in applied]
        return State(
            pending=[migration for migration in self._shipped if migration.name not in applied],
            damaged=list(filter(is_damaged, promised)),
            unknown=newer_than_shipped(applied, self._shipped),
        )

    @abstractmethod
    def _enter(self) -> None:
        """Enters Airflow's schema, and keeps other installers out until the connection closes."""

    @abstractmethod
    def _statements_of(self, migration: Migration) -> list[str]:
        """In the pieces that the driver takes."""

    def _find_routines(self, tables: Any) -> list[Any]:
        return self._ask("catalog.routines")

    def _apply(self, migration: Migration) -> None:
        for statement in self._statements_of(migration):
            self._run(statement)

    def _ask(self, query: str) -> list[Any]:
        return self._run(render(self.dialect, query))

    def _run(self, sql: str) -> list[Any]:
        result = self._connection.exec_driver_sql(sql)
        return list(result) if result.returns_rows else []


class PostgresInstaller(Installer):
    dialect = "postgres"

    def _enter(self) -> None:
        self._run("BEGIN ISOLATION LEVEL READ COMMITTED")
        self._ask("install.lock")
        if self._schema:
            self._run(f"SET LOCAL search_path = {self._schema}")
        self._ask("install.enter_schema")

    def _statements_of(self, migration: Migration) -> list[str]:
        return [migration.sql]


class MysqlInstaller(Installer):
    dialect = "mysql"

    def take_over(self) -> list[str]:
        """Another account's routines would fail this one's `mysqldump --routines`."""
        hidden = {row.name for row in self._ask("catalog.routines") if row.definition is None}
        theirs = [each for each in latest_by_routine(self._shipped) if each.routine in hidden]
        taken = [migration.routine for migration in theirs if self._replace_if_allowed(migration)]
        self._run("COMMIT")
        return taken

    def _replace_if_allowed(self, migration: Migration) -> bool:
        try:
            # Before it drops the routine, a migration shows that we may make one.
            self._apply(migration)
        except DBAPIError as error:
            if next(iter((error.orig or error).args), None) not in _MYSQL_ACCESS_DENIED:
                raise
            return False
        return True

    def _enter(self) -> None:
        if self._schema:
            self._run(f"USE {self._schema}")
        if self._ask("install.lock")[0].locked != 1:
            raise Refusal(_BUSY)

    def _statements_of(self, migration: Migration) -> list[str]:
        # The first and last pieces hold only the mysql client's DELIMITER, which the server refuses.
        return migration.sql.split("$$")[1:-1]


class SqliteInstaller(Installer):
    dialect = "sqlite"

    def _enter(self) -> None:
        self._run("PRAGMA busy_timeout = 30000")
        self._run("BEGIN IMMEDIATE")

    def _statements_of(self, migration: Migration) -> list[str]:
        # The driver takes one statement at a time, and its executescript() would commit.
        statements = [""]
        for line in migration.sql.splitlines(keepends=True):
            statements[-1] += line
            if sqlite3.complete_statement(statements[-1]):
                statements.append("")
        return statements

    def _find_routines(self, tables: Any) -> list[Any]:
        return super()._find_routines(tables) if tables.has_statements else []


_INSTALLERS: dict[str, type[Installer]] = {
    "postgresql": PostgresInstaller,
    "mysql": MysqlInstaller,
    "sqlite": SqliteInstaller,
}


@contextmanager
def installer_on(engine: Engine, schema: str | None) -> Iterator[Installer]:
    with engine.connect() as pooled:
        # The installer begins its own transaction, and a % in its SQL is no placeholder.
        connection = pooled.execution_options(isolation_level="AUTOCOMMIT", no_parameters=True)
        # SQLAlchemy 1.4 would commit each write unless it had begun a transaction itself.
        connection.begin()
        try:
            yield _INSTALLERS[engine.dialect.name](connection, schema)
        finally:
            # Closing it for good frees the lock, undoes what is not committed, and leaves Airflow no setting.
            connection.invalidate()


def migrate_as_airflow(engine: Engine, schema: str | None) -> str:
    """Returns a line for the log."""
    with installer_on(engine, schema) as installer:
        migrated = installer.migrate()
        steps = {
            "restored": migrated.restored,
            "applied": migrated.applied,
            "took over": installer.take_over(),
        }
    done = "".join(f"; {step} {name}" for step, names in steps.items() for name in names)
    return f"airflow-asset-link is up to date{done}"


def _refuse_newer(unknown: list[str]) -> None:
    if unknown:
        raise Refusal(
            f"AL006: a newer airflow-asset-link is installed here ({', '.join(unknown)}); "
            "use that version or a later one"
        )


def explain(error: Exception) -> str:
    """One line, without the SQL that SQLAlchemy quotes."""
    cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
    sqlstate = sqlstate_of(cause)
    reason = str(cause).partition("\n")[0]
    if sqlstate == _POSTGRES_LOCK_NOT_AVAILABLE:
        return _BUSY
    if sqlstate == _POSTGRES_ACCESS_DENIED or next(iter(cause.args), None) in _MYSQL_ACCESS_DENIED:
        return f"AL009: {reason}; ask for the grants in docs/reference/grants.md"
    return reason
