"""
Airflow sorts the waiting callbacks, each with all its run's events, and MySQL fails if one overflows the sort buffer.

The processor then exits, and meets the same row when it starts again. Here Airflow's query sorts only their ids.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from airflow import settings
from airflow.dag_processing.manager import DagFileProcessorManager
from airflow.models.db_callback_request import DbCallbackRequest as Callback
from sqlalchemy import select
from sqlalchemy.orm import Session

from airflow_asset_link.compat.containment import contained
from airflow_asset_link.compat.hooks import around, intercepting
from airflow_asset_link.fetching import FETCHERS
from airflow_asset_link.options import Options


def attach(runner_class: type, options: Options, _release: object) -> type:
    fetcher = [name for name in FETCHERS.split() if hasattr(DagFileProcessorManager, name)][-1]

    def on_fetch(_manager: object, session: Session | None = None) -> AbstractContextManager[None]:
        # A method that is given no session takes the thread's.
        session = session or settings.Session()
        return intercepting(session, fetcher, Callback, _fetch)

    if options.mode == "on":
        around(DagFileProcessorManager, fetcher, on_fetch)
    return runner_class


def _fetch(scalars: Callable[[Any], Any], query: Any) -> Any:
    with contained("fetch callbacks by their ids"):
        # The filter, the order, the limit and the locks stay Airflow's.
        ids = scalars(query.with_only_columns(Callback.id)).all()
        rows = scalars(select(Callback).where(Callback.id.in_(ids))) if ids else ()
        return sorted(rows, key=lambda row: ids.index(row.id))
    return scalars(query)
