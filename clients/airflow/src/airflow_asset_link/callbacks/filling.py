"""Writes a request whose events were withheld. Its row ends up as Airflow would have written it."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import uuid4

from airflow.api_fastapi.execution_api.datamodels.taskinstance import AssetEventDagRunReference
from airflow.callbacks.database_callback_sink import DatabaseCallbackSink
from airflow.models.db_callback_request import DbCallbackRequest
from airflow.models.log import Log
from sqlalchemy import event, insert, update
from sqlalchemy.engine import Connection
from sqlalchemy.orm import Session, object_session

from airflow_asset_link.callbacks.withholding import Withheld, as_in_a_request
from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.compat.feature import CALLBACKS_SHARE_A_TABLE, Release
from airflow_asset_link.compat.hooks import Wrapper
from airflow_asset_link.db.lookout import Lookout
from airflow_asset_link.db.routines import FILL_CALLBACK, FILL_CALLBACK_REQUEST
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)

_NO_EVENTS = '"consumed_asset_events":[]'
_TOO_LARGE = (
    "The {count} events of run {run.run_id} of Dag {run.dag_id} are more than the database takes in one callback, "
    "so the callback gets none. `airflow asset-link events` lists them"
)


class _Placeholder(list[Any]):
    """Stands for the events in the row, until the routine replaces it."""

    def __init__(self) -> None:
        self.text = uuid4().hex


class _Unfilled(NamedTuple):
    run: Any
    dag_run_id: int
    placeholder: str
    # Makes the same row with these events.
    with_events: Callable[[list[Any]], Any]


def send_callback(original: Wrapper, executor: Any, request: Any) -> Any:
    if not isinstance(executor.callback_sink, DatabaseCallbackSink):
        _load_into(request)
    return original(executor, request)


def to_json(original: Wrapper, request: Any, **arguments: Any) -> Any:
    events = _load_into(request)
    written = original(request, **arguments)
    if isinstance(events, _Placeholder):
        # The run's `conf` comes earlier, and may have any key.
        return _NO_EVENTS.replace("]", f"{events.text}]").join(written.rsplit(_NO_EVENTS, 1))
    return written


def make_row(original: Wrapper, row: Any, priority_weight: int, callback: Any) -> None:
    """Wraps the row's constructor."""
    run = _run_of(callback)
    withheld = run and run.consumed_asset_events
    if not isinstance(withheld, Withheld):
        original(row, priority_weight, callback)
        return

    def write(target: Any, events: list[Any]) -> Any:
        run.consumed_asset_events = events
        try:
            original(target, priority_weight, callback)
        finally:
            run.consumed_asset_events = withheld
        return target

    write(row, placeholder := _Placeholder())
    row.unfilled = _Unfilled(
        run, withheld.dag_run_id, placeholder.text, lambda events: write(object.__new__(type(row)), events)
    )


class Filler:
    def __init__(self, options: Options, release: Release) -> None:
        self._routine, self._column = FILL_CALLBACK_REQUEST, "callback_data"
        if release >= CALLBACKS_SHARE_A_TABLE:
            self._routine, self._column = FILL_CALLBACK, "data"
        self._lookout = Lookout(
            {self._routine}, options, "Airflow loads each callback's events", installs=True
        )

    def on_insert(self, _mapper: object, connection: Connection, row: Any) -> None:
        """In the transaction that writes the row, so nobody sees the placeholder."""
        if not (unfilled := vars(row).pop("unfilled", None)):
            return
        event.listen(
            object_session(row), "after_flush_postexec", lambda session, _: session.expire(row), once=True
        )
        answer = self._call(connection, row.id, unfilled)
        if answer.get("outcome") == "filled":
            metrics.count("events_rendered", answer["event_count"])
            return
        if answer.get("outcome") == "too_large":
            self._say_too_large(connection, unfilled.run, answer["event_count"])
            events = []
        else:
            metrics.count("fallbacks", routine=self._routine)
            with Session(bind=connection) as reader:
                events = as_in_a_request(unfilled.dag_run_id, reader)
        table, request = DbCallbackRequest.__table__, getattr(unfilled.with_events(events), self._column)
        connection.execute(update(table).where(table.c.id == row.id).values({self._column: request}))

    def _call(self, connection: Connection, callback_id: Any, unfilled: _Unfilled) -> dict[str, Any]:
        """The routine's answer, which is empty if it is missing or has failed."""
        arguments = {
            "callback_id": getattr(callback_id, "hex", callback_id),
            "dag_run_id": unfilled.dag_run_id,
            "placeholder": unfilled.placeholder,
            "partition_keys": "partition_key" in AssetEventDagRunReference.model_fields,
        }
        try:
            with connection.begin_nested():
                if self._lookout.finds(connection):
                    return self._lookout.routines.call(connection, self._routine, None, arguments)
        except Exception as failure:  # noqa: BLE001 - Airflow's models can still write the events
            # Airflow's transaction has gone with the connection, and it knows what to do about that error.
            if connection.invalidated:
                raise failure.__cause__ or failure from None
            log.error("%s. Airflow renders those events itself", describe(failure))
            metrics.count("failures", routine=self._routine)
            self._lookout.look_again()
        return {}

    def _say_too_large(self, connection: Connection, run: Any, count: int) -> None:
        message = _TOO_LARGE.format(count=count, run=run)
        log.error("%s", message)
        metrics.count("failures", routine=self._routine)
        entry = Log(event="callback too large", extra=message, dag_id=run.dag_id, run_id=run.run_id)
        columns = ("dttm", "event", "extra", "dag_id", "run_id")
        connection.execute(insert(Log.__table__).values({name: getattr(entry, name) for name in columns}))


def _load_into(request: Any) -> Any:
    """For an executor or a sink that sends requests in its own way. Returns the request's events."""
    run = _run_of(request)
    if run and isinstance(events := run.consumed_asset_events, Withheld):
        run.consumed_asset_events = events.loaded
    return run and run.consumed_asset_events


def _run_of(request: Any) -> Any:
    return getattr(getattr(request, "context_from_server", None), "dag_run", None)
