"""Finds the database: Airflow's own, or the one that the caller names."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import airflow
from airflow import settings
from airflow.configuration import conf
from sqlalchemy.engine import Connection, Engine
from sqlalchemy.exc import DBAPIError

from airflow_asset_link.api.arguments import require_text
from airflow_asset_link.api.catalogue import refusal
from airflow_asset_link.api.engines import engine_for_connection, engine_for_url
from airflow_asset_link.api.sessions import reason_of

_URL_VARIABLE = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"
_SERVERS = {"postgresql": ("PostgreSQL", 5432), "mysql": ("MySQL", 3306)}


def take_place(options: dict[str, Any]) -> dict[str, Any]:
    """Takes out the options that name a database, which are those of `Database.find`."""
    place = {name: options.pop(name, None) for name in ("url", "schema", "engine", "conn_id")}
    for name, value in place.items():
        if isinstance(value, str):
            require_text(name, value)
    return place


@dataclass(frozen=True)
class Database:
    engine: Engine
    schema: str | None
    source: str
    # Of the Airflow whose database this is, if that is the one running.
    airflow_version: str | None = None

    @classmethod
    def find(
        cls,
        url: str | None = None,
        schema: str | None = None,
        engine: Engine | None = None,
        conn_id: str | None = None,
    ) -> Database:
        if sum(each is not None for each in (url, engine, conn_id)) > 1:
            raise refusal("two_databases")
        if engine is not None:
            return cls(engine, schema, "the caller")
        if url is not None:
            return cls(engine_for_url(url), schema, "--url")
        if conn_id is not None:
            return cls(engine_for_connection(conn_id), schema, f"the connection {conn_id}")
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
        # A driver refuses an option that it does not know with a TypeError.
        except (DBAPIError, TypeError) as error:
            reason = reason_of(getattr(error, "orig", None) or error)
            raise refusal("cannot_connect", place=self.name, reason=reason) from error
