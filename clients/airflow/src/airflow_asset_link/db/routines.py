"""Finds and calls the installed routines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import inspect, text
from sqlalchemy.engine import Connection
from sqlalchemy.exc import DBAPIError

WINDOW = "asset_link_window"
UNCONSUMED = "asset_link_unconsumed"
PARTITION = "asset_link_partition"
QUEUE = "asset_link_queue"
QUEUE_NEXT = "asset_link_queue_next"
CAP = "asset_link_cap"
CAPPED = "asset_link_capped"
QUEUE_CAPPED = "asset_link_queue_capped"
QUEUE_GLANCE = "asset_link_queue_glance"
FOR_A_CAP = {CAP, CAPPED, QUEUE_CAPPED}
RECORD = "asset_link_record"
TEND = "asset_link_tend"
FOR_THE_RECORD = {RECORD, TEND, "asset_link_resume", "asset_link_sweep"}
OUTCOMES = "asset_link_outcomes"
PRUNE = "asset_link_prune"
LOCKED_DAGS = "asset_link_locked_dags"
STRANDED = "asset_link_stranded"
FATES = "asset_link_fates"
EVENTS_JSON = "asset_link_events_json"
LISTED_JSON = "asset_link_listed_json"
FILL_CALLBACK = "asset_link_fill_callback"
FILL_CALLBACK_REQUEST = "asset_link_fill_callback_request"

MIGRATE = "run `airflow db migrate` or `airflow-asset-link migrate`"

_SCHEMA_OF_AIRFLOW = {
    "postgresql": """
        SELECT nspname FROM pg_namespace
        WHERE oid = (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('dag_run'))""",
    "mysql": "SELECT DATABASE()",
}
# PostgreSQL's SQLSTATEs, MySQL's numbers and SQLite's text.
_DEADLOCKS = ("40P01", 1213)
_LOCK_TIMEOUTS = ("55P03", 1205, "database is locked")
# The call was cancelled, or the server is stopping, is short of something, or has become a standby.
_INTERRUPTIONS = (
    *("25006", "40001", "53100", "53200", "53300", "57014", "57P01", "57P02", "57P03"),
    *(1053, 1290, 1317, 1792, 1836, 3024),
    "interrupted",
)


def is_deadlock(error: DBAPIError) -> bool:
    return any(code in _DEADLOCKS for code in _codes_of(error))


def _codes_of(error: DBAPIError) -> tuple[object, ...]:
    cause = error.orig or error
    return sqlstate_of(cause), *cause.args[:1]


def sqlstate_of(cause: BaseException) -> object:
    """psycopg2 and psycopg 3 name it differently."""
    return getattr(cause, "pgcode", None) or getattr(cause, "sqlstate", None)


class CallFailed(Exception):
    """Not a DBAPIError: the scheduler would retry one of those a few times, and then exit."""

    def __init__(self, routine: str, dag_id: str | None, reason: str) -> None:
        super().__init__(f"{routine} failed{f' for Dag {dag_id}' if dag_id else ''}: {reason}")
        self.routine = routine
        self.dag_id = dag_id
        self.deadlock = False
        # Whether it gave up waiting for a lock.
        self.blocked = False
        # Whether the same call may well go through next time.
        self.transient = False

    @classmethod
    def caused_by(cls, error: DBAPIError, routine: str, dag_id: str | None) -> CallFailed:
        cause = error.orig or error
        codes = _codes_of(error)
        failure = cls(routine, dag_id, str(cause).partition("\n")[0])
        failure.deadlock = is_deadlock(error)
        failure.blocked = any(code in _LOCK_TIMEOUTS for code in codes)
        failure.transient = failure.deadlock or failure.blocked or error.connection_invalidated
        failure.transient |= any(code in _INTERRUPTIONS for code in codes)
        return failure


@dataclass(frozen=True)
class Routines:
    schema: str | None = None
    installed: frozenset[str] = frozenset()

    @classmethod
    def find(cls, connection: Connection, configured_schema: str | None) -> Routines:
        if connection.dialect.name == "sqlite":
            if not inspect(connection).has_table("asset_link_statement"):
                return cls()
            stored = connection.execute(text("SELECT routine FROM asset_link_statement"))
            return cls(installed=frozenset(stored.scalars()))

        schema = configured_schema or connection.scalar(text(_SCHEMA_OF_AIRFLOW[connection.dialect.name]))
        # Both servers list only the routines on which this account has a right.
        listed = text("SELECT routine_name FROM information_schema.routines WHERE routine_schema = :schema")
        return cls(schema, frozenset(connection.execute(listed, {"schema": schema}).scalars()))

    def call(
        self, connection: Connection, routine: str, dag_id: str | None, arguments: Mapping[str, object]
    ) -> dict[str, Any]:
        """Returns the routine's one row. `arguments` are in the routine's order; `dag_id` is for errors."""
        try:
            if self.schema is None:
                return _run_stored_statements(connection, routine, dag_id, arguments)
            schema = connection.dialect.identifier_preparer.quote_schema(self.schema)
            placeholders = ", ".join(f":{name}" for name in arguments)
            result = connection.execute(text(f"CALL {schema}.{routine}({placeholders})"), dict(arguments))
            return dict(result.mappings().one())
        except DBAPIError as error:
            raise CallFailed.caused_by(error, routine, dag_id) from error


@contextmanager
def _sqlites_own_cursor(connection: Connection) -> Iterator[Any]:
    """SQLAlchemy would take longer over a step than SQLite does."""
    import sqlite3

    try:
        with closing(connection.connection.cursor()) as cursor:
            yield cursor
    except sqlite3.Error as error:
        raise DBAPIError(None, None, error) from error


def _run_stored_statements(
    connection: Connection, routine: str, dag_id: str | None, arguments: Mapping[str, object]
) -> dict[str, Any]:
    answer = None
    with _sqlites_own_cursor(connection) as cursor:
        cursor.execute("SELECT sql FROM asset_link_statement WHERE routine = ? ORDER BY step", [routine])
        for (sql,) in cursor.fetchall():
            cursor.execute(sql, dict(arguments))
            if not (rows := cursor.fetchall()):
                continue
            answer = {column[0]: value for column, value in zip(cursor.description, rows[0])}
            if answer.get("error_code"):
                raise CallFailed(routine, dag_id, answer["error_message"])
            if answer.get("done"):
                break
    if answer is None:
        raise CallFailed(routine, dag_id, f"its statements are missing; {MIGRATE}")
    return answer
