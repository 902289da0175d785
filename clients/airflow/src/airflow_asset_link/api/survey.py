"""Runs the queries in sql/inspect. What one of them finds out becomes a `:name` for those that follow."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy.engine import Connection

from airflow_asset_link.api.arguments import require_text, values_of
from airflow_asset_link.api.catalogue import CATALOGUE, AssetLinkError, refusal
from airflow_asset_link.api.database import Database, take_place
from airflow_asset_link.api.sessions import Row, Session, reading_session
from airflow_asset_link.db.dag_settings import DagSettings, settings_in
from airflow_asset_link.db.templates import choose_branches
from airflow_asset_link.options import Options, WrongOption, has_its_own_cap


@dataclass(frozen=True)
class OnBehalfOf:
    """How the HTTP API runs a command for one of Airflow's users."""

    # Values for the names that the catalogue lists as `of_a_user`.
    sight: Mapping[str, object]
    # Gets the ids of the events, in the transaction that changes them.
    log_change: Callable[[Connection, list[int]], None] | None = None


_NO_USER = OnBehalfOf({})


@dataclass(frozen=True)
class Survey:
    session: Session
    values: dict[str, Any]
    user: OnBehalfOf = _NO_USER

    def ask(self, name: str, **more: object) -> list[Row]:
        """A row whose `error` is set names one of the catalogue's, which is raised."""
        values = {**self.values, **more}
        sql = choose_branches(self.session.render(name), values)
        rows = self.session.query(sql, values) if sql.strip() else []
        for row in rows:
            if error := row.pop("error", None):
                found = {column: value for column, value in row.items() if value is not None}
                raise refusal(error, **{**values, **found})
        return [_typed(row) for row in rows]

    def learn(self, *names: str) -> None:
        for name in names:
            for row in self.ask(name):
                self.values.update(row)

    def stream(self, *names: str) -> Iterator[Row]:
        for name in names:
            if (sql := choose_branches(self.session.render(name), self.values)).strip():
                yield from map(_typed, self.session.stream(sql, self.values))

    def change(self, routine: str, dag_id: str, event_ids: list[int], **more: object) -> Row:
        """Calls a routine that writes, in a transaction of its own."""
        arguments = {"dag_id": dag_id, "event_ids": json.dumps(event_ids), **more}

        def call() -> Row:
            answer = self.session.call(self.values["schema_name"], routine, arguments)
            if self.user.log_change and (answer.get("queued") or answer.get("changed")):
                self.user.log_change(self.session.connection, event_ids)
            return answer

        return self.session.write(call)

    def settings_of(self, dag_id: str) -> DagSettings:
        return settings_in(next(iter(self.ask("catalog.settings", dag_id=dag_id)), None))

    def learn_outlook(self) -> None:
        """What every question about the fates of a Dag's events needs."""
        self.values.update(self.settings_of(self.values["dag_id"])._asdict())
        self.learn("inspect/outlook.of_dag")

    def learn_catchup_dags(self) -> None:
        dags = [row["dag_id"] for row in self.ask("inspect/audit/common.dags_to_read")]
        self.values["catchup_dags"] = json.dumps([each for each in dags if self.settings_of(each).catchup])


@contextmanager
def surveying(groups: list[str], options: Mapping[str, Any], **fixed: object) -> Iterator[Survey]:
    """`options` are the caller's: the database, and those in the catalogue's `groups`."""
    given = dict(options)
    where = take_place(given)
    user = given.pop("on_behalf_of", _NO_USER)
    values = {**values_of(groups, given), **user.sight, **fixed}
    for name, value in fixed.items():
        require_text(name, value if isinstance(value, str) else "")
    if {"rule", "schedulers"} & set(groups):
        values.update(_plugin_settings())
    database = Database.find(**where)
    with (
        database.connect() as connection,
        reading_session(connection, database.schema, values["timeout_seconds"]) as session,
    ):
        if user is not _NO_USER:
            session.keep_cache_small()
        yield Survey(session, {**values, "airflow_version": database.airflow_version}, user)


def _plugin_settings() -> dict[str, object]:
    try:
        options = Options.read()
    except WrongOption as error:
        raise AssetLinkError(f"AL002: {error}", "AL002") from None
    # This counts only until a scheduler has noted its rule. The default is no sign that any has the plugin.
    is_set = options.mode == "on" and os.environ.get("AIRFLOW__ASSET_LINK__RULE")
    # SQL knows the default cap, and whether the schedulers apply it.
    is_default = options.max_events_per_run and (options.mode != "on" or not has_its_own_cap())
    return {
        "plugin_rule": options.rule if is_set else None,
        "plugin_lookback_seconds": options.lookback_seconds,
        "plugin_max_events": None if is_default else options.max_events_per_run,
    }


@cache
def _type_of(column: str) -> type | None:
    if re.search(CATALOGUE["columns"]["truths"], column):
        return bool
    return int if column in CATALOGUE["columns"]["integers"] else None


def _typed(row: Row) -> Row:
    for column, value in row.items():
        if value is not None and (convert := _type_of(column)):
            row[column] = convert(value)
    return row
