"""
Takes runs that have consumed every event to each of their endings, in a real SchedulerJobRunner.

Arguments: the file for the results, and a JSON list of `{ending, dag, plugin, events, listener, fault, countOnly}`, with stock's first.
"""

import json
import os
import sys
import time
import uuid
from collections import Counter
from contextlib import nullcontext
from datetime import datetime, timedelta, timezone
from pathlib import Path
from unittest.mock import patch

import airflow
from airflow.api.common.trigger_dag import trigger_dag
from airflow.callbacks.database_callback_sink import DatabaseCallbackSink
from airflow.jobs.job import Job
from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.listeners import hookimpl
from airflow.listeners.listener import get_listener_manager
from airflow.models import DagModel, DagRun, TaskInstance
from airflow.models.asset import AssetEvent
from airflow.models.db_callback_request import DbCallbackRequest
from airflow.utils.session import create_session
from airflow.utils.sqlalchemy import prohibit_commit
from airflow.utils.state import TaskInstanceState
from airflow.utils.types import DagRunTriggeredByType
from sqlalchemy import delete, event, select, text, update
from sqlalchemy.engine import Engine

counts: Counter[str] = Counter()
event.listen(AssetEvent, "load", lambda *_: counts.update(["loaded"]))
event.listen(Engine, "before_cursor_execute", lambda *_: counts.update(["queries"]))


def sent() -> list[dict]:
    """The waiting requests, as a Dag processor reads them."""
    with create_session() as session:
        rows = sorted(session.scalars(select(DbCallbackRequest)), key=lambda row: row.id)
        return [row.get_callback_request().model_dump(mode="json") for row in rows]


class Listener:
    """Users' code that reads a run's events."""

    def __init__(self) -> None:
        self.seen = []

    @hookimpl
    def on_dag_run_failed(self, dag_run: DagRun) -> None:
        self.seen.append(len(dag_run.consumed_asset_events))

    @hookimpl
    def on_task_instance_failed(self, task_instance: TaskInstance) -> None:
        self.seen.append(len(task_instance.dag_run.consumed_asset_events))


class Bystander:
    """A listener that reads no event."""

    @hookimpl
    def on_dag_run_failed(self) -> None: ...

    @hookimpl
    def on_task_instance_failed(self) -> None: ...


class Scheduler:
    def __init__(self, plugin: bool) -> None:
        os.environ["AIRFLOW__ASSET_LINK__MODE"] = "on" if plugin else "off"
        # The plugin attaches once in a process, even when it is off.
        if hasattr(SchedulerJobRunner, "_asset_link"):
            del SchedulerJobRunner._asset_link
        job = Job()
        self.runner = SchedulerJobRunner(job=job)
        self.executor = (getattr(self.runner, "executors", None) or job.executors)[0]
        with create_session() as session:
            session.add(job)
        with create_session() as session, prohibit_commit(session) as guard:
            self.runner._create_dagruns_for_dags(guard, session)

    def begin(self, dag_id: str, most_events: int) -> None:
        self.most_events = most_events
        self.executor.callback_sink = DatabaseCallbackSink()
        self.executor.event_buffer.clear()
        with create_session() as session:
            session.execute(delete(DbCallbackRequest))
            session.execute(update(DagRun).values(_state="success"))
            session.execute(update(TaskInstance).values(state="success"))
            session.execute(update(DagModel).values(is_paused=False))
        self.add_run(dag_id)

    def add_run(self, dag_id: str) -> None:
        """Its one task is running."""
        self.names = {"dag_id": dag_id, "run_id": uuid.uuid4().hex}
        trigger_dag(
            **self.names,
            conf={"consumed_asset_events": [], "é": "😀"},
            triggered_by=DagRunTriggeredByType.CLI,
        )
        self.change(DagRun, _state="running", start_date=ago(0))
        self.change(TaskInstance, state="running", try_number=1, queued_by_job_id=self.runner.job.id)
        with create_session() as session:
            link = "INSERT INTO dagrun_asset_event (dag_run_id, event_id) SELECT :run, id FROM asset_event WHERE id <= :most"
            session.execute(text(link), {"run": self.find(session, DagRun).id, "most": self.most_events})

    def change(self, model: type, **values: object) -> None:
        with create_session() as session:
            session.execute(update(model).filter_by(**self.names).values(**values))

    def find(self, session: object, model: type) -> object:
        return session.scalars(select(model).filter_by(**self.names)).one()

    def schedule(self) -> None:
        with create_session() as session:
            if request := self.runner._schedule_dag_run(self.find(session, DagRun), session):
                self.executor.send_callback(request)

    def buffer(self, state: str) -> None:
        with create_session() as session:
            key = executor_key(self.find(session, TaskInstance))
        self.executor.event_buffer[key] = TaskInstanceState(state), None

    def report(self, state: str) -> None:
        self.buffer(state)
        with create_session() as session:
            self.runner._process_executor_events(executor=self.executor, session=session)

    def run_fails(self) -> None:
        self.change(TaskInstance, state="failed")
        self.schedule()

    def paused_run_fails(self) -> None:
        self.change(TaskInstance, state="failed")
        self.change(DagRun, last_scheduling_decision=ago(hours=1))
        with create_session() as session:
            session.execute(update(DagModel).values(is_paused=True))
        self.runner._update_dag_run_state_for_paused_dags()

    def run_times_out(self) -> None:
        self.change(DagRun, start_date=ago(hours=2))
        self.schedule()

    def task_succeeds(self) -> None:
        self.change(TaskInstance, state="success")
        self.report("success")

    def task_dies(self) -> None:
        self.report("failed")

    def three_tasks_die(self) -> None:
        for dag_id in ("quiet", "watched"):
            self.buffer("failed")
            self.add_run(dag_id)
        self.report("failed")

    def task_misses_heartbeat(self) -> None:
        self.change(TaskInstance, last_heartbeat_at=ago(hours=2))
        self.runner._find_and_purge_task_instances_without_heartbeats()

    def task_stays_queued(self) -> None:
        self.change(TaskInstance, state="queued", queued_dttm=ago(hours=2))
        self.executor.revoke_task = lambda ti: None
        self.runner._num_stuck_queued_retries = 0
        self.runner._handle_tasks_stuck_in_queued()

    def states(self) -> list[str]:
        with create_session() as session:
            return [self.find(session, model).state for model in (DagRun, TaskInstance)]


def ago(hours: int) -> datetime:
    return datetime.now(timezone.utc) - timedelta(hours=hours)


def executor_key(task: TaskInstance) -> object:
    if airflow.__version__ < "3.4":
        return task.key
    from airflow.executors.workloads.types import TaskInstanceUuid

    return TaskInstanceUuid(task.id)


def peak_mb() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def main(results_file: str, cases: str) -> None:
    schedulers, results = {}, []
    get_listener_manager().add_listener(Bystander())
    for case in json.loads(cases):
        if case["plugin"] not in schedulers:
            schedulers[case["plugin"]] = Scheduler(case["plugin"])
        scheduler = schedulers[case["plugin"]]
        scheduler.begin(case["dag"], case.get("events", 2**31 - 1))
        listener = Listener()
        if case.get("listener"):
            get_listener_manager().add_listener(listener)
        counts.clear()
        fault = case.get("fault") and patch(f"airflow_asset_link.{case['fault']}", side_effect=TypeError)
        peak, started = peak_mb(), time.perf_counter()
        with fault or nullcontext() as broken:
            getattr(scheduler, case["ending"])()
        cost = {"seconds": time.perf_counter() - started, "growthMb": peak_mb() - peak, "loaded": 0, **counts}
        if case.get("listener"):
            get_listener_manager().pm.unregister(listener)
        requests = sent()
        runs = [
            each["context_from_server"]["dag_run"] for each in requests if each.get("context_from_server")
        ]
        outcome = {
            "requests": [each["type"] for each in requests],
            "confs": [run["conf"] for run in runs],
            "carried": [run["consumed_asset_events"] for run in runs],
            "states": scheduler.states(),
        }
        if case.get("countOnly"):
            outcome["carried"] = list(map(len, outcome["carried"]))
        outcome["seenByListener"] = listener.seen
        results.append({**case, **cost, **outcome, "faultWasHit": bool(broken and broken.called)})
    Path(results_file).write_text(json.dumps(results))


main(*sys.argv[1:])
