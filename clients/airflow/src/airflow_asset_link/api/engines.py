"""An engine for a database that the caller names. No error here quotes a URL, which may hold a password."""

from __future__ import annotations

import json
from contextlib import closing
from importlib.util import find_spec
from typing import Any

from airflow import sdk
from sqlalchemy import create_engine, event
from sqlalchemy.engine import URL, Engine, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import NullPool

from airflow_asset_link.api.catalogue import refusal
from airflow_asset_link.api.sessions import reason_of

# SQLAlchemy's name for each driver's module, the preferred first.
_DRIVERS = {
    "psycopg2": "postgresql+psycopg2",
    "psycopg": "postgresql+psycopg",
    "MySQLdb": "mysql+mysqldb",
    "pymysql": "mysql+pymysql",
}


def engine_for_url(text: str) -> Engine:
    """SQLAlchemy's URL, or the URI of an Airflow connection."""
    try:
        url = make_url(text.strip())
        url = url.set(
            drivername=_with_driver("postgresql" if url.drivername == "postgres" else url.drivername)
        )
        if url.get_backend_name() not in ("postgresql", "mysql", "sqlite") or "@" in (url.host or ""):
            raise refusal("bad_url")
        # That is where Airflow puts a connection's extras when they are not all plain text.
        extras = json.loads(str(url.query.get("__extra__", "{}")))
        return _engine(url.difference_update_query(["__extra__"]), connect_args=extras)
    except (ArgumentError, ValueError):
        raise refusal("bad_url") from None
    except ImportError as error:
        raise refusal("no_driver", driver=error.name) from None


def engine_for_connection(conn_id: str) -> Engine:
    """The connection's own hook connects, so its extras mean what they do to any task."""
    try:
        connection = _base_hook().get_connection(conn_id)
        hook = connection.get_hook()
        if connection.conn_type == "sqlite":
            return engine_for_url(hook.get_uri())
        with closing(hook.get_conn()) as trial:
            module = type(trial).__module__.partition(".")[0]
    except Exception as error:  # noqa: BLE001 - each secrets backend, hook and driver has its own
        raise refusal("cannot_connect", place=f"the connection {conn_id}", reason=reason_of(error)) from None
    if module not in _DRIVERS:
        raise refusal("wrong_connection", conn_id=conn_id)
    place = URL.create(
        _DRIVERS[module], host=connection.host, port=connection.port, database=connection.schema
    )
    return _engine(place, creator=hook.get_conn)


def _base_hook() -> Any:
    if hasattr(sdk, "BaseHook"):
        return sdk.BaseHook
    from airflow.hooks.base import BaseHook  # Airflow 3.0

    return BaseHook


def _with_driver(name: str) -> str:
    """SQLAlchemy's own default differs by its version, and may not be installed."""
    installed = (
        full for module, full in _DRIVERS.items() if full.startswith(f"{name}+") and find_spec(module)
    )
    return next(installed, name)


def _engine(url: URL, **options: Any) -> Engine:
    engine = create_engine(url, poolclass=NullPool, **options)
    if url.get_driver_name() == "psycopg":
        # PgBouncer would hand its prepared statements to other clients.
        event.listen(
            engine, "connect", lambda driver, _: setattr(driver, "prepare_threshold", None), insert=True
        )
    return engine
