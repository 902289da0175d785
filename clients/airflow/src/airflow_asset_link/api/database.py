"""Finds the database: Airflow's own, or the one that the caller names."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import airflow
from airflow import settings
from airflow.configuration import conf
from sqlalchemy import create_engine
from sqlalchemy.engine import Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.pool import NullPool

from airflow_asset_link.api.catalogue import refusal
from airflow_asset_link.api.sessions import reason_of

_URL_VARIABLE = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"
_SERVERS = {"postgresql": ("PostgreSQL", 5432), "mysql": ("MySQL", 3306)}


@dataclass(frozen=True)
class Database:
    engine: Engine
    schema: str | None
    source: str
    # Of the Airflow whose database this is, if that is the one running.
    airflow_version: str | None = None

    @classmethod
    def find(
        cls, url: str | None = None, schema: str | None = None, engine: Engine | None = None
    ) -> Database:
        if engine is not None:
            return cls(engine, schema, "the caller")
        if url is not None:
            return cls(_engine_for(url), schema, "--url")
        # Airflow takes its engine away from tasks.
        if getattr(settings, "engine", None) is None:
            raise refusal("no_engine")
        variables = [_URL_VARIABLE + suffix for suffix in ("", "_CMD", "_SECRET")]
        return cls(
            settings.engine,
            schema or conf.get("database", "sql_alchemy_schema", fallback=None),
            next(filter(os.environ.get, variables), "Airflow's configuration"),
            airflow.__version__.partition("+")[0],
        )

    @property
    def name(self) -> str:
        """For people, with no password."""
        url = self.engine.url
        if url.get_backend_name() not in _SERVERS:
            return f"the SQLite file {os.path.abspath(url.database or '')}"
        server, usual_port = _SERVERS[url.get_backend_name()]
        elsewhere: Any = url.query.get("unix_socket") or url.query.get("host") or "localhost"
        places = [f"{url.host}:{url.port or usual_port}"] if url.host else elsewhere
        return f"{url.database} on {server} at {places if isinstance(places, str) else ' or '.join(places)}"

    def connect(self) -> Connection:
        url = self.engine.url
        # The driver would make the file.
        if (
            url.get_backend_name() == "sqlite"
            and "uri" not in url.query
            and not os.path.isfile(url.database or "")
        ):
            raise refusal("cannot_connect", place=self.name, reason="there is no such file")
        try:
            return self.engine.connect()
        except DBAPIError as error:
            raise refusal("cannot_connect", place=self.name, reason=reason_of(error.orig or error)) from error


def _engine_for(text: str) -> Engine:
    """No error here quotes the URL, which may hold a password."""
    try:
        url = make_url(text.strip())
        # An Airflow connection's URI has the older name.
        url = url.set(drivername="postgresql") if url.drivername == "postgres" else url
        if url.get_backend_name() not in (*_SERVERS, "sqlite") or "@" in (url.host or ""):
            raise refusal("bad_url")
        return create_engine(url, poolclass=NullPool)
    except (ArgumentError, ValueError):
        raise refusal("bad_url") from None
    except ImportError as error:
        raise refusal("no_driver", driver=error.name) from None
