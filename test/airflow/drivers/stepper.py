"""
Steps a real SchedulerJobRunner on request, so that many tests share one import of Airflow.

Reads `[command, arguments]` lines from standard input, and answers each on descriptor 3.
"""

import json
import logging
import os
import sys
import traceback
from collections import Counter
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import accidents
import airflow
from airflow.callbacks.database_callback_sink import DatabaseCallbackSink
from airflow.jobs.job import Job
from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models import DagModel, DagRun, TaskInstance
from airflow.models.asset import AssetDagRunQueue, AssetEvent
from airflow.utils.session import create_session
from airflow.utils.sqlalchemy import prohibit_commit
from airflow.utils.state import TaskInstanceState
from emitting import emit
from sqlalchemy import event, select, text, update
from sqlalchemy.orm import ORMExecuteState

VERSION = airflow.__version__
if VERSION < "3.2":
    from airflow.metrics.base_stats_logger import NoStatsLogger
    from airflow.stats import Stats
else:
    from airflow._shared.observability.metrics.base_stats_logger import NoStatsLogger
    from airflow._shared.observability.metrics.stats import Stats
STOCK_ATTRIBUTES = dict(vars(SchedulerJobRunner))
ROWS_READ = {
    "postgresql": "SELECT SUM(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'public'::regnamespace",
    "mysql": "SELECT SUM(variable_value) FROM performance_schema.session_status WHERE variable_name LIKE 'Handler_read%'",
}


class Recorder(logging.Handler):
    """What the plugin logs and sends to Airflow's metrics backend, and how many rows become objects."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.loaded: Counter[str] = Counter()
        self.metrics: Counter[str] = Counter()
        logging.getLogger("airflow_asset_link").addHandler(self)
        event.listen(AssetEvent, "load", lambda *_: self.loaded.update(["events"]))
        event.listen(AssetDagRunQueue, "load", lambda *_: self.loaded.update(["queueRows"]))

    def become_the_backend(self) -> None:
        """Airflow chooses its backend anew whenever an executor is built."""
        backend = NoStatsLogger()
        backend.incr = lambda stat, count=1, **_: self.metrics.update({stat: count})
        backend.gauge = lambda stat, value, **_: self.metrics.__setitem__(stat, value)
        if VERSION < "3.2":
            Stats.instance = backend
        else:
            Stats.initialize(
                factory=lambda: backend, **({"export_legacy_names": True} if VERSION >= "3.3" else {})
            )

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(f"{record.levelname} {record.getMessage()}")

    def take(self) -> dict:
        taken = {"log": self.lines, "loaded": {"events": 0, "queueRows": 0, **self.loaded}}
        taken["metrics"] = {
            name.removeprefix("asset_link."): value
            for name, value in self.metrics.items()
            if "asset_link" in name
        }
        gauges = [name for name in taken["metrics"] if name.startswith("standing_aside.")]
        taken["aside"] = {name.partition(".")[2]: taken["metrics"].pop(name) for name in gauges}
        taken["wrongOptions"] = taken["metrics"].pop("wrong_options", None)
        taken["rule"] = taken["metrics"].pop("rule", None)
        self.lines, self.loaded, self.metrics = [], Counter(), Counter()
        return taken


class CallbackRecorder(DatabaseCallbackSink):
    def __init__(self) -> None:
        self.sent: dict[str, list] = {}

    def send(self, callback: object, **arguments: object) -> None:
        events = callback.context_from_server.dag_run.consumed_asset_events
        self.sent[callback.ti.task_id] = sorted(
            [each.extra["label"], each.asset.name, [alias.name for alias in each.source_aliases]]
            for each in events
        )
        super().send(callback, **arguments)


class Stepper:
    def __init__(self) -> None:
        self.accidents = ExitStack()
        with create_session() as session:
            self.dag_rows = [dict(row) for row in session.execute(select(DagModel.__table__)).mappings()]

    def restart(self, environment: dict[str, str], version: str = VERSION, accident: str = "") -> None:
        """Undoes the plugin, then builds a scheduler as `airflow scheduler` does."""
        self.accidents.close()
        for name in set(vars(SchedulerJobRunner)) - set(STOCK_ATTRIBUTES):
            delattr(SchedulerJobRunner, name)
        for name, value in STOCK_ATTRIBUTES.items():
            if vars(SchedulerJobRunner)[name] is not value:
                setattr(SchedulerJobRunner, name, value)
        for name in [name for name in os.environ if name.startswith("AIRFLOW__ASSET_LINK__")]:
            del os.environ[name]
        os.environ.update(environment)
        if accident:
            self.accidents.enter_context(getattr(accidents, accident)())
        airflow.__version__ = version
        try:
            self.runner = SchedulerJobRunner(job=Job())
        finally:
            airflow.__version__ = VERSION

    def restore_dags(self) -> None:
        table = DagModel.__table__
        with create_session() as session:
            for row in self.dag_rows:
                session.execute(update(table).where(table.c.dag_id == row["dag_id"]).values(row))

    def emit(self, events: list[dict]) -> None:
        for each in events:
            with create_session() as session:
                emit(session, **each)

    def create_runs(self) -> None:
        with create_session() as session, prohibit_commit(session) as guard:
            self.runner._create_dagruns_for_dags(guard, session)

    def keeps_its_own_method(self) -> bool:
        """Another plugin may have wrapped a method on the runner itself."""
        own = self.runner._create_dag_runs_asset_triggered = partial(
            self.runner._create_dag_runs_asset_triggered
        )
        self.create_runs()
        return self.runner._create_dag_runs_asset_triggered is own

    def rows_read_by_a_step(self) -> int:
        """From tables and indexes, in the step's own transaction."""
        with create_session() as session:
            read = text(ROWS_READ[session.get_bind().dialect.name])
            before = session.scalar(read)
            self.runner._create_dagruns_for_dags(SimpleNamespace(commit=session.flush), session)
            return int(session.scalar(read) - before)

    def create_runs_behind_a_rival(self) -> None:
        """A second scheduler does its whole pass after this one has read the queue and before it locks."""
        rivals = [SchedulerJobRunner(job=Job())]

        def before_query(state: ORMExecuteState) -> None:
            if rivals and "ORDER BY dag.next_dagrun_create_after" in str(state.statement):
                with create_session(scoped=False) as session, prohibit_commit(session) as guard:
                    rivals.pop()._create_dagruns_for_dags(guard, session)

        with create_session(scoped=False) as session, prohibit_commit(session) as guard:
            event.listen(session, "do_orm_execute", before_query)
            self.runner._create_dagruns_for_dags(guard, session)
        assert not rivals, "the rival never had its turn"

    def report_tasks(self, dag_id: str, recorded: str, reported: str) -> dict:
        """The executor says `reported` of a Dag's tasks, whose rows say `recorded`. Returns the callbacks."""
        executor = (getattr(self.runner, "executors", None) or self.runner.job.executors)[0]
        executor.callback_sink = CallbackRecorder()
        with create_session() as session:
            session.scalars(select(DagRun).where(DagRun.dag_id == dag_id)).one().state = "running"
            for task in session.scalars(select(TaskInstance).where(TaskInstance.dag_id == dag_id)).all():
                task.state = recorded
                executor.event_buffer[executor_key(task)] = TaskInstanceState(reported), None
        with create_session() as session:
            self.runner._process_executor_events(executor=executor, session=session)
        return executor.callback_sink.sent


def executor_key(task: TaskInstance) -> object:
    if VERSION < "3.4":
        return task.key
    from airflow.executors.workloads.types import TaskInstanceUuid

    return TaskInstanceUuid(task.id)


def main(stepper: Stepper) -> None:
    recorder = Recorder()
    with os.fdopen(3, "w", buffering=1) as answers:
        for line in sys.stdin:
            command, arguments = json.loads(line)
            recorder.become_the_backend()
            try:
                answer = {"result": getattr(stepper, command)(**arguments)}
            except (Exception, SystemExit):  # noqa: BLE001 - the test reports it
                answer = {"error": traceback.format_exc()}
            print(json.dumps(answer | recorder.take()), file=answers)


if __name__ == "__main__":
    main(Stepper())
