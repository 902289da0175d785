"""How many Dags would get a run, if all events were not being held. No routine can be counted on then."""

from __future__ import annotations

from typing import Any

from airflow.models.asset import AssetDagRunQueue as Queue
from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from sqlalchemy import false, func, select
from sqlalchemy.orm import Session


class HeldCount:
    def __init__(self) -> None:
        self._queued: set[Any] = set()
        self._count = 0

    def take(self, session: Session) -> int:
        """Airflow says whose condition is met. That is dear, so it is asked only when something has changed."""
        queued = {tuple(row) for row in session.connection().execute(_queues_of_dags_with_room())}
        if queued != self._queued:
            _, ready = DagModel.dags_needing_dagruns(session)
            self._queued, self._count = queued, len({dag_id for dag_id, *_ in queued}.intersection(ready))
        return self._count


def _queues_of_dags_with_room() -> Any:
    is_active = (DagRun.dag_id == DagModel.dag_id) & DagRun.state.in_(["queued", "running"])
    active_runs = select(func.count()).where(is_active).scalar_subquery()
    return (
        select(DagModel.dag_id, func.count(), func.max(Queue.created_at))
        .join(Queue, Queue.target_dag_id == DagModel.dag_id)
        .where(
            DagModel.is_paused == false(),
            DagModel.is_stale == false(),
            DagModel.has_import_errors == false(),
            active_runs < DagModel.max_active_runs,
        )
        .group_by(DagModel.dag_id)
    )
