"""The stepper, with the things that operators and producers do on an ordinary day."""

import inspect
import os
import signal
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID, uuid4

from airflow import settings
from airflow.api.common.delete_dag import delete_dag
from airflow.api.common.trigger_dag import trigger_dag
from airflow.assets.manager import asset_manager
from airflow.cli.commands.dag_command import dag_reserialize
from airflow.dag_processing.bundles.manager import DagBundlesManager
from airflow.dag_processing.manager import DagFileInfo, DagFileProcessorManager
from airflow.models import DagModel, DagRun
from airflow.models import dag as dag_module
from airflow.models.asset import AssetEvent, AssetModel
from airflow.models.taskinstance import clear_task_instances
from airflow.utils.db_cleanup import config_dict, drop_archived_tables, run_cleanup
from airflow.utils.session import create_session
from airflow.utils.sqlalchemy import prohibit_commit
from airflow.utils.types import DagRunTriggeredByType
from airflow_asset_link import api
from sqlalchemy import event, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session
from stepper import Stepper, main


def register(session: Session, asset: str, aliases=(), producer=None, map_index=-1, **options) -> int:
    if producer:
        # Airflow keeps a Dag's team for a while, and tests move Dags between teams.
        getattr(dag_module, "_team_name_cache", {}).clear()
        options["task_instance"] = SimpleNamespace(
            id=uuid4(),
            dag_id=producer,
            task_id="emit",
            run_id="a_run",
            map_index=map_index,
            region_id=UUID(int=0),
            region_index=map_index,
        )
    model = session.scalars(select(AssetModel).where(AssetModel.uri == f"test://assets/{asset}")).one()
    return asset_manager.register_asset_change(
        asset=model, source_alias_names=aliases, session=session, **options
    ).id


class Operator(Stepper):
    def emit_one(self, **what: object) -> int:
        with create_session(scoped=False) as session:
            return register(session, **what)

    def emit_burst(self, extras: list[dict], tied: bool = False, **what: object) -> None:
        """In one transaction, as one task's events are. With `tied`, each pair has the same time."""
        with create_session(scoped=False) as session:
            events = [session.get(AssetEvent, register(session, extra=extra, **what)) for extra in extras]
            for first, second in zip(events[::2], events[1::2]) if tied else ():
                second.timestamp = first.timestamp

    def emit_behind(self, event_id: int, microseconds: int = 1, **what: object) -> int:
        """As a producer that took its timestamp just before that event's, and has only now committed."""
        with create_session(scoped=False) as session:
            late = session.get(AssetEvent, register(session, **what))
            late.timestamp = session.get(AssetEvent, event_id).timestamp - timedelta(
                microseconds=microseconds
            )
            return late.id

    def begin_emitting(self, **what: object) -> None:
        """A producer writes its event, and stalls until `finish_emitting`."""
        self.stalled = settings.NonScopedSession()
        register(self.stalled, **what)
        self.stalled.flush()

    def finish_emitting(self) -> None:
        with self.stalled as session:
            session.commit()

    def create_runs_and_crash(self) -> None:
        """The scheduler dies just before it commits."""
        with create_session() as session:
            self.runner._create_dagruns_for_dags(SimpleNamespace(commit=session.flush), session)
            session.rollback()

    def emit_late(
        self, asset: str, stalls_before: str, overtaken_by: list[str], extras: list[dict] = ()
    ) -> None:
        """Stalls a producer whose event has its timestamp, while other producers and the scheduler go on."""

        each_extra = iter(extras)

        def stall() -> None:
            for other in overtaken_by:
                self.emit_one(asset=other, extra=next(each_extra, None))
            self.create_runs()

        def before_statement(_connection, _cursor, statement, *_) -> None:
            if stalls_before == "write" and statement.startswith("INSERT INTO asset_event"):
                stall()

        with create_session(scoped=False) as session:
            event.listen(session.connection(), "before_cursor_execute", before_statement)
            register(session, asset, extra=next(each_extra, None))
            if stalls_before == "commit":
                session.flush()
                stall()

    def create_runs_beside_a_producer(self, moment: str, **what: object) -> None:
        self.create_runs_and({moment: lambda: self.emit_one(**what)})

    def create_runs_and_freeze(self, late: dict = ()) -> None:
        """The process stops just before it commits a run, until SIGCONT. The run's link may sweep a `late` event."""
        freeze = partial(os.kill, os.getpid(), signal.SIGSTOP)
        self.create_runs_and({"link": lambda: late and self.emit_behind(**late), "commit": freeze})

    def create_runs_and(self, actions: dict) -> None:
        """Acts when the step has made a run: before its "link", or after it and before the "commit"."""
        runs = []

        def act_once(moment: str, *_: object) -> None:
            if runs and moment in actions:
                actions.pop(moment)()

        with create_session(scoped=False) as session, prohibit_commit(session) as guard:
            event.listen(
                session, "pending_to_persistent", lambda _, new: isinstance(new, DagRun) and runs.append(new)
            )
            event.listen(session, "after_flush_postexec", partial(act_once, "link"))
            event.listen(session, "before_commit", partial(act_once, "commit"))
            self.runner._create_dagruns_for_dags(guard, session)
        assert not actions, "the step made no run"

    def work(self) -> None:
        """One whole pass of the scheduler. It ends runs too, since empty tasks need no executor."""
        with create_session() as session:
            self.runner._do_scheduling(session)

    def end_runs(self, failing: list[str] = ()) -> None:
        """As a user who marks them successful, or those of some Dags failed."""
        with create_session() as session:
            for run in session.scalars(select(DagRun).where(DagRun.state.in_(["queued", "running"]))):
                run.set_state("failed" if run.dag_id in failing else "success")
                session.get(DagModel, run.dag_id).exceeds_max_non_backfill = False

    def process_dag_files(self) -> None:
        """What the Dag processor comes to in a few passes: a Dag whose file is broken or gone goes stale."""
        began = datetime.now(timezone.utc)
        with create_session() as session:
            inspect.unwrap(dag_reserialize)(SimpleNamespace(bundle_name=None), session=session)
        manager = DagFileProcessorManager(max_runs=1)
        [bundle] = manager._dag_bundles = list(DagBundlesManager().get_all_dag_bundles())
        files = {DagFileInfo(Path(each.name), bundle.name, bundle.path) for each in bundle.path.glob("*.py")}
        unheard_of_since = began + timedelta(seconds=manager.stale_dag_threshold)
        manager.deactivate_stale_dags(
            {DagFileInfo(each.rel_path, bundle.name): unheard_of_since for each in files}
        )
        for _ in range(2):
            manager.deactivate_deleted_dags(bundle_name=bundle.name, present=files)

    def process_dag_file(self, name: str) -> None:
        """That file alone, by hiding the others from Airflow's command."""
        ignoring = Path(settings.DAGS_FOLDER, ".airflowignore")
        ignoring.write_text(
            "\n".join(each.name for each in ignoring.parent.glob("*.py") if each.name != name)
        )
        with create_session() as session:
            inspect.unwrap(dag_reserialize)(SimpleNamespace(bundle_name=None), session=session)
        ignoring.unlink()

    def pause(self, dag_id: str, paused: bool) -> None:
        with create_session() as session:
            session.get(DagModel, dag_id).is_paused = paused

    def trigger(self, dag_id: str, partition_key: str) -> None:
        trigger_dag(dag_id, triggered_by=DagRunTriggeredByType.CLI, partition_key=partition_key)

    def end_a_manual_run(self, dag_id: str, task_state: str) -> None:
        """As a run whose tasks have all ended in that state."""
        run_id = trigger_dag(dag_id, triggered_by=DagRunTriggeredByType.CLI).run_id
        with create_session() as session:
            run = session.scalars(select(DagRun).where(DagRun.run_id == run_id)).one()
            for task in run.get_task_instances(session=session):
                task.set_state(task_state, session=session)
            run.set_state("failed" if task_state == "failed" else "success")

    def clear(self, run: int) -> None:
        with create_session() as session:
            clear_task_instances(session.get(DagRun, run).get_task_instances(session=session), session)

    def set_back_to_queued(self, run: int) -> None:
        """As the REST API does, with no task cleared."""
        with create_session() as session:
            session.get(DagRun, run).set_state("queued")

    def delete(self, run: int) -> None:
        with create_session() as session:
            doomed = session.get(DagRun, run)
            # From 3.2, a full Dag stays marked so until the Dag processor's next pass.
            session.get(DagModel, doomed.dag_id).exceeds_max_non_backfill = False
            session.delete(doomed)

    def audit(self) -> list[dict]:
        return api.audit()["findings"]

    def delete_dag(self, dag_id: str) -> None:
        delete_dag(dag_id)

    def clean(self, before: str, tables: list[str]) -> None:
        cutoff = datetime.fromisoformat(before.replace("Z", "+00:00"))

        def clean(table_names: list[str]) -> None:
            # With skip_archive, a failed clean on MySQL waits for ever for a lock of its own in 3.1.
            try:
                run_cleanup(clean_before_timestamp=cutoff, table_names=table_names, confirm=False)
            finally:
                drop_archived_tables(table_names=None, needs_confirm=False)

        try:
            clean(table_names=tables)
        except IntegrityError:
            # A clean of every table can trip over Airflow's own foreign keys to these two.
            clean(table_names=[name for name in config_dict if name not in ("dag", "dag_version")])


if __name__ == "__main__":
    main(Operator())
