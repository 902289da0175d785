"""
Keeps events queued where the unconsumed rule cannot run: Airflow's window would repeat some and lose others.

This also serves on a release that the plugin does not know, so it relies on as little as it can.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from typing import Any

from airflow.models.asset import AssetDagRunQueue as Queue
from sqlalchemy import false, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from airflow_asset_link import options
from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.hooks import rewriting, wrap, wrapping

STEP = "_create_dagruns_for_dags"
CREATE = "_create_dag_runs_asset_triggered"
FIND_READY_DAGS = "dags_needing_dagruns"


def attach(runner_class: type) -> str | None:
    """For a scheduler in which linking stands aside."""
    if not options.rules_out_the_window() or hasattr(Queue, "asset_event_id"):
        return None

    def held_step(airflows_step: Callable[[], Any], runner: object, session: Session) -> Any:
        with all_dags(runner, session):
            return airflows_step()

    if hasattr(runner_class, STEP) and "session" in inspect.signature(getattr(runner_class, STEP)).parameters:
        wrap_step(runner_class, held_step)
    else:
        wrap(runner_class, CREATE, _create_nothing)
    return "Events stay queued and trigger no run, as [asset_link] rule is not stock"


def wrap_step(runner_class: type, step: Callable[[Callable[[], Any], object, Session], Any]) -> None:
    """`step` gets Airflow's own, with its arguments bound whatever they are, and the runner and session."""
    signature = inspect.signature(getattr(runner_class, STEP))

    def wrapper(original: Callable[..., Any], runner: object, *args: Any, **kwargs: Any) -> Any:
        session = signature.bind(runner, *args, **kwargs).arguments["session"]
        return step(partial(original, runner, *args, **kwargs), runner, session)

    wrap(runner_class, STEP, wrapper)


def some_dags(session: Session, dag_ids: Collection[str]) -> AbstractContextManager[None]:
    """Hides these Dags' queue rows, so that their events wait and other Dags get their turn."""
    if not dag_ids:
        return nullcontext()
    others = Queue.target_dag_id.not_in(sorted(dag_ids))
    return rewriting(session, FIND_READY_DAGS, Queue, lambda query: query.where(others))


@contextmanager
def all_dags(runner: object, session: Session) -> Iterator[None]:
    is_counting = False

    def hide(query: object) -> Any:
        nonlocal is_counting
        if is_counting:
            return query
        # Here, Airflow's own retries cover a database that is away.
        is_counting = True
        try:
            metrics.gauge("held_dags", _count_held(session))
        finally:
            is_counting = False
        return select(Queue).where(false())

    # Hidden, these Dags take no turn from timed ones. The second hook holds even if Airflow's query has moved.
    with rewriting(session, FIND_READY_DAGS, Queue, hide), wrapping(runner, {CREATE: _create_nothing}):
        yield


def _count_held(session: Session) -> int:
    try:
        return int(_held_count().take(session))
    except DBAPIError:
        raise
    except Exception:  # noqa: BLE001 - on a release that has moved more than the queue, any Dag in it counts
        return session.connection().scalar(select(func.count(Queue.target_dag_id.distinct()))) or 0


@cache
def _held_count() -> Any:
    from airflow_asset_link.linking.held_count import HeldCount

    return HeldCount()


def _create_nothing(*_: object, **__: object) -> None:
    pass
