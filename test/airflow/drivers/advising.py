"""The operator, with what it takes to hold a Dag back and to follow the advice of explain --dag."""

import inspect
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

from airflow.cli.commands import dag_command
from airflow.jobs.job import Job
from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.jobs.triggerer_job_runner import TriggererJobRunner
from airflow.models import DagModel, DagRun
from airflow.models.asset import TaskOutletAssetReference
from airflow.models.trigger import Trigger
from airflow.triggers.base import TriggerEvent
from airflow.utils.session import create_session
from airflow.utils.types import DagRunTriggeredByType
from operating import Operator, register, trigger_dag
from sqlalchemy import select
from stepper import VERSION, NoStatsLogger, Stats, main


def without_metrics() -> None:
    """Until the next command. Before 3.3, a job sends them with more arguments than the recorder takes."""
    if VERSION < "3.2":
        Stats.instance = NoStatsLogger()
    elif VERSION < "3.3":
        Stats.initialize(factory=NoStatsLogger)


class Advised(Operator):
    def reserialize(self) -> None:
        with create_session() as session:
            inspect.unwrap(dag_command.dag_reserialize)(SimpleNamespace(bundle_name=None), session=session)

    def activate_assets(self) -> None:
        """The scheduler does this at intervals."""
        self.runner._update_asset_orphanage()

    def unpause(self, dag_id: str) -> None:
        arguments = SimpleNamespace(dag_id=dag_id, treat_dag_id_as_regex=False, yes=True, output="json")
        inspect.unwrap(dag_command.dag_unpause)(arguments)

    def drain(self, dag_id: str) -> None:
        with create_session() as session:
            DagModel.start_drain(dag_id, session=session)

    def forget_run(self, run: int) -> None:
        """As the REST API deletes one."""
        with create_session() as session:
            session.delete(session.get(DagRun, run))

    def emit_keys(self, asset: str, keys: list[str]) -> None:
        with create_session(scoped=False) as session:
            for key in keys:
                register(session, asset, partition_key=key)

    def run_producer(self, dag_id: str) -> None:
        """If the scheduler starts the run, each outlet that Airflow knows of gets an event."""
        # On SQLite and MySQL, a run starts only once the clock's whole second has passed it.
        earlier = datetime.now(timezone.utc) - timedelta(seconds=2)
        run = trigger_dag(dag_id, triggered_by=DagRunTriggeredByType.CLI, run_after=earlier)
        with create_session() as session:
            self.runner._start_queued_dagruns(session)
        with create_session() as session:
            if session.get(DagRun, run.id).state == "running":
                for outlet in session.scalars(
                    select(TaskOutletAssetReference).filter_by(dag_id=dag_id)
                ).all():
                    register(session, outlet.asset.name, producer=dag_id)

    def start_triggerer(self) -> None:
        job = TriggererJobRunner(job=Job(), capacity=10).job
        without_metrics()
        job.prepare_for_execution()
        Trigger.assign_unassigned(job.id, 10, 30)

    def fire_assigned_triggers(self) -> None:
        with create_session() as session:
            for trigger in session.scalars(select(Trigger.id).where(Trigger.triggerer_id.is_not(None))).all():
                Trigger.submit_event(trigger, TriggerEvent(True), session=session)

    def start_scheduler(self) -> None:
        self.scheduler = SchedulerJobRunner(job=Job()).job
        without_metrics()
        self.scheduler.prepare_for_execution()

    def stop_scheduler(self) -> None:
        self.scheduler.state = "success"
        without_metrics()
        self.scheduler.complete_execution()

    def serve_in_a_step(self, dags: int) -> None:
        """Airflow reads max_dagruns_to_create_per_loop into this as it is imported."""
        DagModel.NUM_DAGS_PER_DAGRUN_QUERY = dags


main(Advised())
