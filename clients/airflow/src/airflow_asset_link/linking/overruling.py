"""
Airflow 3.4 asks whether a Dag has consumed an event in several queries, which all build the same clause.

For a Dag with dismissals or replays, that clause is made to agree with `unless_overruled` in sql/model/queue.sql.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from airflow.jobs import scheduler_job_runner
from airflow.models.asset import AssetEvent
from airflow.models.dag import DagModel
from sqlalchemy import column, select, table
from sqlalchemy.orm import aliased

from airflow_asset_link.compat.hooks import wrapping
from airflow_asset_link.db.routines import RECORD
from airflow_asset_link.linking.calls import blaming
from airflow_asset_link.linking.linker import Linker

_COLUMNS = "dag_id", "event_at", "event_id", "state", "again_at"


class Overruling:
    """For Dags whose rows the scheduler has locked, so that neither a replay nor a dismissal can come meanwhile."""

    def __init__(self, linker: Linker, dag_ids: list[str]) -> None:
        self._linker = linker
        self._dag_ids = dag_ids

    @contextmanager
    def in_airflows_queries(self) -> Iterator[None]:
        wrappers = {"build_consumed_by_dag_clause": self._is_spent} if self._linker.can_record else {}
        with wrapping(scheduler_job_runner, wrappers):
            yield

    def has_replays(self, dag_id: str) -> bool:
        return self._linker.can_record and dag_id in self._overruled[0]

    def _is_spent(self, build: Callable[..., Any], dag_id: str, event_id: Any) -> Any:
        with_replays, with_dismissals = self._overruled
        clause = build(dag_id, event_id)
        if dag_id in with_replays:
            clause &= ~_names(*self._replays(dag_id), event_id)
        if dag_id in with_dismissals:
            clause |= _names(*self._dismissals(dag_id), event_id)
        return clause

    @cached_property
    def _overruled(self) -> tuple[set[str], set[str]]:
        """The Dags that have replays, and those that have dismissals."""
        # For EXISTS, PostgreSQL could hash the whole table.
        replay = self._replays(DagModel.dag_id)[1].limit(1).scalar_subquery()
        dismissal = self._dismissals(DagModel.dag_id)[1].limit(1).scalar_subquery()
        asked = select(DagModel.dag_id, replay, dismissal).where(DagModel.dag_id.in_(self._dag_ids))
        with blaming(RECORD):
            found = self._linker.session.connection().execute(asked).all()
        return {row[0] for row in found if row[1]}, {row[0] for row in found if row[2]}

    def _replays(self, dag_id: Any) -> tuple[Any, Any]:
        ours, rows = self._rows_of("asset_link_exception", dag_id)
        return ours, rows.where(ours.c.state == "owed", ours.c.again_at.is_not(None))

    def _dismissals(self, dag_id: Any) -> tuple[Any, Any]:
        return self._rows_of("asset_link_dismissal", dag_id)

    def _rows_of(self, name: str, dag_id: Any) -> tuple[Any, Any]:
        """One of our tables, and the Dag's rows in it."""
        ours = table(name, *map(column, _COLUMNS), schema=self._linker.calls.routines.schema)
        return ours, select(ours.c.event_id).where(ours.c.dag_id == dag_id)


def _names(ours: Any, rows: Any, event_id: Any) -> Any:
    event = aliased(AssetEvent)
    is_the_event = event.id == event_id, ours.c.event_id == event.id, ours.c.event_at == event.timestamp
    return rows.where(*is_the_event).correlate_except(ours, event).exists()
