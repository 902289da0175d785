"""
Airflow 3.4 queues a row for each event, and loads them all to learn which assets have news.

One unconsumed row for each Dag and asset tells it the same.
"""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from airflow.models.asset import AssetDagRunQueue as Queue
from airflow.models.asset import build_consumed_by_dag_clause as consumed
from airflow.models.dag import DagModel
from airflow.utils.sqlalchemy import with_row_locks
from sqlalchemy import Text, cast, func, select, union_all

from airflow_asset_link.hooks import rewriting

if TYPE_CHECKING:
    from sqlalchemy.orm import Session


def for_readiness(session: Session) -> AbstractContextManager[None]:
    """Narrows the query that reads every Dag's queue, in each scheduler loop."""

    def narrow(query: Any) -> Any:
        if query.whereclause is not None:
            return query
        newest = (
            select(Queue.target_dag_id, func.max(Queue.asset_event_id).label("event_id"))
            .where(~consumed(Queue.target_dag_id, Queue.asset_event_id))
            .group_by(Queue.target_dag_id, Queue.asset_id)
        )
        # Airflow must see each row of a Dag that has lost its asset schedule, in order to delete it.
        abandoned = (
            select(Queue.target_dag_id, Queue.asset_event_id)
            .join(DagModel, DagModel.dag_id == Queue.target_dag_id)
            .where(func.coalesce(cast(DagModel.asset_expression, Text), "null") == "null")
        )
        sample = union_all(newest, abandoned).subquery()
        return query.join(
            sample,
            (sample.c.target_dag_id == Queue.target_dag_id) & (sample.c.event_id == Queue.asset_event_id),
        )

    return rewriting(session, Queue, narrow)


def for_locking(session: Session, dag_id: str) -> AbstractContextManager[None]:
    """Locks the rows of one Dag that Airflow would, and narrows the query that loads them."""
    rows = select(Queue.asset_id, Queue.asset_event_id).where(Queue.target_dag_id == dag_id)
    locked = with_row_locks(rows, session=session, of=Queue, skip_locked=True, key_share=False).subquery()
    newest = session.scalars(
        select(func.max(locked.c.asset_event_id))
        .where(~consumed(dag_id, locked.c.asset_event_id))
        .group_by(locked.c.asset_id)
    ).all()
    # Rows whose events are already consumed are rare, and Airflow must see them in order to delete them.
    wanted = Queue.asset_event_id.in_(newest) | consumed(dag_id, Queue.asset_event_id)
    return rewriting(session, Queue, lambda query: query.where(wanted))
