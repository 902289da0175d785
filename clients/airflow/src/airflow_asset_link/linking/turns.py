"""Keeps a capped Dag that is working off a backlog from crowding out other Dags, and its own timed runs."""

from collections.abc import Collection
from datetime import datetime, timezone
from typing import Any

from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from sqlalchemy.orm import Session

from airflow_asset_link.db.routines import CAP
from airflow_asset_link.linking.calls import blaming
from airflow_asset_link.options import Options


class Turns:
    """Lasts as long as the scheduler. Nothing in here is needed for the right events to arrive."""

    def __init__(self, options: Options) -> None:
        self._all_are_capped = bool(options.max_events_per_run)
        self._draining: set[str] = set()
        self._last_run_was_timed: set[str] = set()
        self._backlogs_have_this_step = False

    def note_run(self, dag_id: str, *, more: bool) -> None:
        (self._draining.add if more else self._draining.discard)(dag_id)
        self._last_run_was_timed.discard(dag_id)

    def expects_backlogs(self) -> bool:
        return self._all_are_capped or bool(self._draining)

    def begin_step(self) -> None:
        self._backlogs_have_this_step = not self._backlogs_have_this_step

    def left_out(self) -> set[str]:
        """A step serves only so many Dags. Where backlogs could take most places, they get every other step."""
        are_few = 2 * len(self._draining) <= DagModel.NUM_DAGS_PER_DAGRUN_QUERY
        return set() if self._backlogs_have_this_step or are_few else self._draining

    def for_asset_runs(self, runner: Any, session: Session, dags: Collection[Any]) -> Collection[Any]:
        """Those of the Dags with a queue that get an asset-triggered run now. Airflow gives some a timed one instead."""
        if not dags or not self.expects_backlogs():
            return dags
        # Airflow counts active runs before it locks a Dag. With a backlog, another scheduler may have added one.
        ids = [dag.dag_id for dag in dags]
        with blaming(CAP):
            active = DagRun.active_runs_of_dags(dag_ids=ids, exclude_backfill=True, session=session)
        with_room = [dag for dag in dags if active.get(dag.dag_id, 0) < (dag.max_active_runs or 1)]
        # Airflow makes a timed run only for a Dag with an empty queue, which a backlog can put off for hours.
        if timed := list(filter(self._is_owed_a_timed_run, with_room)):
            runner._create_dag_runs(timed, session)
            self._last_run_was_timed.update(dag.dag_id for dag in timed)
        return [dag for dag in with_room if dag not in timed]

    def _is_owed_a_timed_run(self, dag: Any) -> bool:
        due = dag.next_dagrun_create_after
        has_its_turn = dag.dag_id in self._draining and dag.dag_id not in self._last_run_was_timed
        return has_its_turn and due is not None and due <= datetime.now(timezone.utc)
