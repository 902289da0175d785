"""
Airflow 3.4 asks whether a Dag has consumed an event in several queries, which all build the same clause.

For a Dag with dismissals or replays, that clause is made to agree with `unless_overruled` in sql/rules/queue.sql.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from airflow.jobs import scheduler_job_runner
from airflow.models.asset import AssetEvent
from sqlalchemy import column, select, table
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import aliased

from airflow_asset_link.compat.hooks import wrapping
from airflow_asset_link.db.routines import RECORD, CallFailed
from airflow_asset_link.linking.linker import Linker


class Overruling:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._found: dict[str, tuple[bool, bool]] = {}

    @contextmanager
    def in_airflows_queries(self) -> Iterator[None]:
        wrappers = {"build_consumed_by_dag_clause": self._is_spent} if self._linker.can_record else {}
        with wrapping(scheduler_job_runner, wrappers):
            yield

    def has_replays(self, dag_id: str) -> bool:
        return self._found.get(dag_id, (False, False))[0]

    def _is_spent(self, build: Callable[..., Any], dag_id: str, event_id: Any) -> Any:
        if dag_id not in self._found:
            try:
                asked = select(*(rows.exists() for _, rows in self._ours(dag_id)))
                has_replays, has_dismissals = self._linker.session.connection().execute(asked).one()
            except DBAPIError as error:
                raise CallFailed.caused_by(error, RECORD, dag_id) from error
            self._found[dag_id] = has_replays, has_dismissals
        has_replays, has_dismissals = self._found[dag_id]
        clause = build(dag_id, event_id)
        if has_replays or has_dismissals:
            replays, dismissals = self._ours(dag_id)
            clause = clause & ~_names(*replays, event_id) if has_replays else clause
            clause = clause | _names(*dismissals, event_id) if has_dismissals else clause
        return clause

    def _ours(self, dag_id: str) -> Iterator[tuple[Any, Any]]:
        """The table of replays and the Dag's rows in it, and then the same for dismissals."""
        for name in ("asset_link_exception", "asset_link_dismissal"):
            columns: list[Any] = [
                column(each) for each in ("dag_id", "event_at", "event_id", "state", "again_at")
            ]
            ours = table(name, *columns, schema=self._linker.routines.schema)
            rows = select(ours.c.event_id).where(ours.c.dag_id == dag_id)
            is_replay = ours.c.state == "owed", ours.c.again_at.is_not(None)
            yield ours, rows.where(*is_replay) if name == "asset_link_exception" else rows


def _names(ours: Any, rows: Any, event_id: Any) -> Any:
    event = aliased(AssetEvent)
    is_the_event = event.id == event_id, ours.c.event_id == event.id, ours.c.event_at == event.timestamp
    return rows.where(*is_the_event).correlate_except(ours, event).exists()
