"""Batched and asset-gated runs on Airflow 3.4."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow.models.asset import AssetEvent
from airflow.timetables.base import Timetable

from airflow_asset_link import queue_sample
from airflow_asset_link.hooks import noting_new_runs, wrapping
from airflow_asset_link.routines import QUEUE, QUEUE_RUN_AFTER, CallFailed

if TYPE_CHECKING:
    from airflow.models.dagrun import DagRun
    from airflow.serialization.definitions.dag import SerializedDAG

    from airflow_asset_link.linker import Linker


@contextmanager
def by_queue(runner: object, linker: Linker) -> Iterator[None]:
    def create_and_link(create: Callable[..., None], *args: Any, gated: bool, **kwargs: Any) -> None:
        creation = _Creation(linker, gated=gated)
        with (
            wrapping(runner, "_get_current_dag", creation.note_dag),
            wrapping(runner, "_lock_queued_asset_records", creation.lock_queue),
            wrapping(runner, "_select_consumed_asset_events", creation.select_events),
            wrapping(runner, "_delete_consumed_asset_records", creation.clear_queue),
            noting_new_runs(linker.session) as runs,
        ):
            create(*args, **kwargs)
        # Only now, because Airflow swallows what is raised while it creates a gated run.
        for run in runs:
            creation.link(run)

    with ExitStack() as hooks:
        for method, gated in (("_create_dag_runs", True), ("_create_dag_runs_asset_triggered", False)):
            hooks.enter_context(wrapping(runner, method, partial(create_and_link, gated=gated)))
        if not linker.shadow:
            hooks.enter_context(queue_sample.for_readiness(linker.session))
        yield


class _Creation:
    """One call of a method that creates runs: the steps it takes for each Dag, in order."""

    def __init__(self, linker: Linker, *, gated: bool) -> None:
        self._linker = linker
        self._gated = gated
        self._ours: set[str] = set()
        self._ready: set[str] = set()
        self._put_off: dict[str, Callable[[], None]] = {}

    def note_dag(self, original: Callable[..., Any], **arguments: Any) -> Any:
        dag = original(**arguments)
        if dag and self._takes_all_events_at_once(dag.timetable):
            self._ours.add(dag.dag_id)
        return dag

    def lock_queue(self, original: Callable[..., Any], *, dag_id: str, **arguments: Any) -> Any:
        if dag_id not in self._ours or self._linker.shadow:
            return original(dag_id=dag_id, **arguments)
        with queue_sample.for_locking(self._linker.session, dag_id):
            return original(dag_id=dag_id, **arguments)

    def select_events(self, original: Callable[..., Any], dag: SerializedDAG, **arguments: Any) -> Any:
        if dag.dag_id not in self._ours:
            return original(dag, **arguments)
        self._ready.add(dag.dag_id)
        if self._linker.shadow:
            return original(dag, **arguments)
        return [] if self._gated else [self._latest_event(dag)]

    def clear_queue(self, original: Callable[..., None], dag: SerializedDAG, **arguments: Any) -> None:
        if dag.dag_id in self._ready:
            # The routine has yet to read these rows.
            self._put_off[dag.dag_id] = partial(original, dag, **arguments)
        else:
            original(dag, **arguments)

    def link(self, run: DagRun) -> None:
        if run.dag_id not in self._ready:
            return
        if not self._linker.shadow:
            # A routine leaves a run alone once it has a link, so take the latest event off again.
            run.consumed_asset_events.clear()
        self._linker.link(run, QUEUE, catchup=bool(run.dag.catchup))
        if self._linker.shadow and run.dag_id in self._put_off:
            self._put_off[run.dag_id]()

    def _takes_all_events_at_once(self, timetable: Timetable) -> bool:
        if timetable.partitioned:
            return False
        if self._gated:
            return bool(timetable.asset_gated)
        groups_as_usual = type(timetable).group_asset_events is Timetable.group_asset_events
        return bool(timetable.batch_asset_events and groups_as_usual)

    def _latest_event(self, dag: SerializedDAG) -> AssetEvent:
        """Airflow creates no run without an event, and takes `run_after` from the latest."""
        arguments = {"dag_id": dag.dag_id, "catchup": bool(dag.catchup)}
        event_id = self._linker.call(QUEUE_RUN_AFTER, dag.dag_id, arguments)["event_id"]
        latest = event_id and self._linker.session.get(AssetEvent, event_id)
        if not latest:
            raise CallFailed(QUEUE_RUN_AFTER, dag.dag_id, "it found no event, although one is queued")
        return latest
