"""migrate, uninstall and sql, as in the Node command."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy.exc import DBAPIError

from airflow_asset_link.api.arguments import values_of
from airflow_asset_link.api.catalogue import AssetLinkError, refusal
from airflow_asset_link.api.database import Database, take_place
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.db.installer import Installer, Refusal, explain, installer_on
from airflow_asset_link.db.shipped import TABLES, latest_by_routine, read_migrations
from airflow_asset_link.db.templates import render_for_people

_USE_SCHEMA = {"postgres": ("SET LOCAL search_path = {};", '"'), "mysql": ("USE {};", "`")}


def migrate(**options: Any) -> Row:
    """Installs or upgrades the routines, and restores any that are missing or changed."""
    with _installing([], options) as (installer, _):
        return installer.migrate()._asdict()


def uninstall(**options: Any) -> Row:
    """Removes every object of ours. The links stay, since they are Airflow's rows."""
    with _installing(["uninstall"], options) as (installer, values):
        return installer.uninstall(dry_run=values["dry_run"])


def sql(dialect: str | None = None, **options: Any) -> Row:
    """The install script for psql, mysql or sqlite3. It needs no database if it is given the dialect."""
    where = take_place(options)
    dialect, schema = values_of(["script"], {**options, "dialect": dialect})["dialect"], where["schema"]
    if dialect is None:
        database = Database.find(**where)
        dialect, schema = database.engine.dialect.name, database.schema
    dialect = dialect.replace("postgresql", "postgres")
    shipped = read_migrations(dialect)
    latest = latest_by_routine(shipped)
    # Our tables come first, since the migrations that convert what was stored need them.
    current = [each for each in shipped if each.is_once or each in latest]
    current.sort(key=lambda each: each.routine != TABLES)
    script = render_for_people(
        dialect,
        "install.script",
        use_schema=_use_schema(dialect, schema) if schema else "",
        newest=shipped[-1].name,
        routines="\n".join(f"-- {each.name}\n\n{each.sql}" for each in current),
        records="\n".join(
            f"{render_for_people(dialect, 'install.record', name=each.name)};" for each in shipped
        ),
    )
    return {"dialect": dialect, "sql": f"{script}\n"}


def _use_schema(dialect: str, schema: str) -> str:
    # The mysql client reads USE to the end of its line.
    if re.search(r"[\x00-\x1f\x7f-\x9f\\]", schema):
        raise AssetLinkError("AL002: the schema's name has a control character or backslash", "AL002")
    if dialect == "sqlite":
        if schema != "main":
            raise refusal("no_schemas")
        return ""
    statement, quote = _USE_SCHEMA[dialect]
    return statement.format(quote + schema.replace(quote, quote * 2) + quote)


@contextmanager
def _installing(groups: list[str], options: dict[str, Any]) -> Iterator[tuple[Installer, Row]]:
    where = take_place(options)
    values, database = values_of(groups, options), Database.find(**where)
    # For its error, which says what could not be reached.
    database.connect().close()
    try:
        with installer_on(database.engine, database.schema) as installer:
            yield installer, values
    except (Refusal, DBAPIError) as error:
        message = explain(error)
        raise AssetLinkError(message, message[:5] if re.match(r"AL0\d\d:", message) else None) from error
