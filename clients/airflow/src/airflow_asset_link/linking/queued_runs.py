"""Asset-triggered and asset-gated runs on Airflow 3.4."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from types import SimpleNamespace
from typing import Any

from airflow.models.asset import AssetDagRunQueue as Queue
from airflow.models.asset import AssetEvent
from airflow.models.dagrun import DagRun
from airflow.timetables.base import Timetable
from sqlalchemy import select

from airflow_asset_link.compat.hooks import Wrapper, wrapping
from airflow_asset_link.db.routines import QUEUE, QUEUE_CAPPED, QUEUE_NEXT, CallFailed
from airflow_asset_link.linking.caps import Caps
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.linking.overruling import Overruling
from airflow_asset_link.linking.queue_sample import QueueSample, narrowing
from airflow_asset_link.linking.turns import Turns

# Airflow serves an unbatched Dag with no more rows than this faster than our further calls would.
SHORT_QUEUE = 20


@contextmanager
def by_queue(runner: Any, linker: Linker, caps: Caps, turns: Turns) -> Iterator[None]:
    sample = QueueSample(linker, caps, turns)
    lock_rows = runner._lock_queued_asset_records

    def create_and_link(
        create: Callable[..., None], dag_models: Collection[Any], session: Any, *, gated: bool
    ) -> None:
        if not gated:
            dag_models = turns.for_asset_runs(runner, session, dag_models)
        with ExitStack() as hooks:
            overruling = Overruling(linker, [dag.dag_id for dag in dag_models])
            hooks.enter_context(overruling.in_airflows_queries())
            creation = _Creation(linker, caps, sample, overruling, hooks, lock_rows, gated=gated)
            wrappers: dict[str, Wrapper] = {
                "_get_current_dag": creation.note_dag,
                "_lock_queued_asset_records": creation.lock_queue,
                "_is_asset_condition_met": creation.check_condition,
                "_select_consumed_asset_events": creation.select_events,
                "_delete_consumed_asset_records": creation.clear_queue,
                "_queue_next_backlog_events": creation.queue_backlog,
            }
            hooks.enter_context(wrapping(runner, wrappers))
            create(dag_models=dag_models, session=session)
        runs = [run for run in creation.runs if run.dag_id in creation.batches or not gated]
        # Only now, because Airflow swallows what is raised while it creates a gated run.
        with linker.linking(runs, QUEUE):
            for run in runs:
                if run.dag_id in creation.batches:
                    turns.note_run(run.dag_id, more=creation.link(run))
                elif run.dag.timetable.batch_asset_events:
                    caps.note_whole_run(linker, run, "its timetable groups events in its own way")
            linker.record_runs(runs)

    creators: dict[str, Wrapper] = {
        "_create_dag_runs": partial(create_and_link, gated=True),
        "_create_dag_runs_asset_triggered": partial(create_and_link, gated=False),
    }
    with wrapping(runner, creators), nullcontext() if linker.shadow else sample.for_readiness():
        yield


@dataclass
class _Batch:
    """A Dag whose next run a routine will link."""

    catchup: bool
    max_events: int
    airflows_clearing: Callable[[], None] | None = None


@dataclass
class _Few:
    """An unbatched Dag, whose few next events Airflow links itself."""

    rows_to_clear: list[int]
    has_backlog: bool


class _Creation:
    """One call of a method that creates runs: the steps it takes for each Dag, in order."""

    def __init__(
        self,
        linker: Linker,
        caps: Caps,
        sample: QueueSample,
        overruling: Overruling,
        hooks: ExitStack,
        lock_rows: Callable[..., Any],
        *,
        gated: bool,
    ) -> None:
        self._linker = linker
        self._caps = caps
        self._sample = sample
        self._hooks = hooks
        self._lock_rows = lock_rows
        self._gated = gated
        self._ours: set[str] = set()
        self._sampled: set[str] = set()
        self.batches: dict[str, _Batch] = {}
        self._few: dict[str, _Few] = {}
        self._overruling = overruling
        self.runs = hooks.enter_context(linker.noting_new_runs())

    def note_dag(self, original: Callable[..., Any], **arguments: Any) -> Any:
        dag = original(**arguments)
        if dag and self._is_ours(dag.dag_id, dag.timetable):
            self._ours.add(dag.dag_id)
        return dag

    def lock_queue(self, original: Callable[..., Any], *, dag_id: str, **arguments: Any) -> Any:
        if dag_id in self._ours and (sampled := self._sample.event_ids.get(dag_id)):
            rows = self._lock(dag_id, sampled)
            # If one is held or gone, only the whole queue says what Airflow would do.
            if len(rows) == len(sampled):
                self._sampled.add(dag_id)
                return rows
        return original(dag_id=dag_id, **arguments)

    def check_condition(self, original: Callable[..., Any], dag: Any, **arguments: Any) -> Any:
        if dag.dag_id not in self._sampled:
            return original(dag, **arguments)
        sampled = self._sample.event_ids[dag.dag_id]
        with narrowing(self._linker.session, "_is_asset_condition_met", Queue.asset_event_id, sampled):
            return original(dag, **arguments)

    def select_events(self, original: Callable[..., Any], dag: Any, **arguments: Any) -> Any:
        if dag.dag_id not in self._ours:
            return original(dag, **arguments)
        if limit := arguments.get("limit"):
            return self._earliest_events(dag, self._next(dag, arguments["locked_records"], limit))
        batch = self.batches[dag.dag_id] = _Batch(bool(dag.catchup), self._caps.of(self._linker, dag))
        if self._linker.shadow:
            return original(dag, **arguments)
        if self._gated:
            return []

        # Airflow takes run_after from the latest event. The routine leaves a run alone once it has a link.
        self._hooks.enter_context(wrapping(dag.timetable, {"group_asset_events": _one_empty_group}))
        if batch.max_events:
            # Only the run's id will keep this time. The routine sets run_after.
            return [SimpleNamespace(timestamp=max(row.created_at for row in arguments["locked_records"]))]
        upcoming = self._next(dag, arguments["locked_records"], 0)
        # With nothing outside the queue, the routine need not read the Dag's history again.
        batch.catchup = upcoming["backlog"] > 0
        return [SimpleNamespace(timestamp=datetime.strptime(upcoming["latest"], "%Y-%m-%dT%H:%M:%S.%f%z"))]

    def clear_queue(self, original: Callable[..., None], dag: Any, **arguments: Any) -> None:
        if batch := self.batches.get(dag.dag_id):
            # The routine has yet to read these rows.
            batch.airflows_clearing = partial(original, dag, **arguments)
            return
        if self._overruling.has_replays(dag.dag_id):
            # A replay's row is spent only once its new run has been recorded.
            self._linker.record_runs([run for run in self.runs if run.dag_id == dag.dag_id])
        if few := self._few.get(dag.dag_id):
            arguments["locked_records"] = self._lock(dag.dag_id, few.rows_to_clear)
        original(dag, **arguments)

    def queue_backlog(self, original: Callable[..., None], *, dag_id: str, **arguments: Any) -> None:
        if dag_id not in self._few or self._few[dag_id].has_backlog:
            original(dag_id=dag_id, **arguments)

    def link(self, run: DagRun) -> bool:
        """Returns whether a cap has left events in the queue."""
        batch = self.batches[run.dag_id]
        if batch.max_events:
            return self._linker.link(run, QUEUE_CAPPED, max_events=batch.max_events, catchup=batch.catchup)
        self._linker.link(run, QUEUE, catchup=batch.catchup)
        self._caps.note_whole_run(self._linker, run)
        if self._linker.shadow and batch.airflows_clearing:
            batch.airflows_clearing()
        return False

    def _is_ours(self, dag_id: str, timetable: Timetable) -> bool:
        if timetable.partitioned:
            return False
        if self._gated:
            return bool(timetable.asset_gated)
        if not timetable.batch_asset_events:
            return self._sample.lengths[dag_id] > SHORT_QUEUE
        return type(timetable).group_asset_events is Timetable.group_asset_events

    def _lock(self, dag_id: str, event_ids: Collection[int]) -> Any:
        with narrowing(self._linker.session, "_lock_queued_asset_records", Queue, event_ids):
            return self._lock_rows(dag_id=dag_id, session=self._linker.session)

    def _next(self, dag: Any, locked: Sequence[Queue], how_many: int) -> dict[str, Any]:
        # It reads those of our tables that the sample has read.
        upcoming = self._linker.calls.read(
            QUEUE_NEXT,
            dag.dag_id,
            {
                "dag_id": dag.dag_id,
                "catchup": bool(dag.catchup),
                "last_queued_id": max(row.asset_event_id for row in locked),
                "how_many": how_many,
            },
        )
        if not upcoming["latest"]:
            raise CallFailed(QUEUE_NEXT, dag.dag_id, "it found no event, although one is queued")
        return upcoming

    def _earliest_events(self, dag: Any, upcoming: dict[str, Any]) -> Sequence[AssetEvent]:
        earliest = json.loads(upcoming["earliest"])
        self._few[dag.dag_id] = _Few(earliest + json.loads(upcoming["spent"]), upcoming["backlog"] > 0)
        events = self._linker.session.scalars(select(AssetEvent).where(AssetEvent.id.in_(earliest)))
        return sorted(events, key=lambda event: (event.timestamp, event.id))


def _one_empty_group(
    _original: object, _events: object, run_after: object
) -> list[tuple[object, list[AssetEvent]]]:
    return [(run_after, [])]
