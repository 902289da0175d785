"""Where the scheduler would load a run's events, and where it would write them."""

from contextlib import AbstractContextManager
from typing import Any

from airflow.api_fastapi.execution_api.datamodels import taskinstance as models
from airflow.callbacks.callback_requests import BaseCallbackRequest, DagRunContext
from airflow.executors.base_executor import BaseExecutor
from airflow.models.dagrun import DagRun
from airflow.models.db_callback_request import DbCallbackRequest
from airflow.models.taskinstance import TaskInstance
from sqlalchemy import event
from sqlalchemy.orm import Session

from airflow_asset_link.callbacks import filling, withholding
from airflow_asset_link.compat.feature import CALLBACKS_SHARE_A_TABLE, Release
from airflow_asset_link.compat.hooks import Wrapper, airflows_caller, around, interceptor, wrap, wrapping
from airflow_asset_link.options import Options

_FIND_SILENT_TASKS = "_find_task_instances_without_heartbeats"


def attach(runner_class: type, options: Options, release: Release) -> type:
    def on_reports(_runner: object, executor: object, session: Session) -> AbstractContextManager[None]:
        return _deferring(session, "scalars", "process_executor_events", TaskInstance)

    def on_heartbeats(_runner: object, *, session: Session) -> AbstractContextManager[None]:
        return _deferring(session, "scalars", _FIND_SILENT_TASKS, TaskInstance)

    def on_scheduling(_runner: object, dag_run: object, session: Session) -> AbstractContextManager[None]:
        return _deferring(session, "scalar", "_schedule_dag_run", DagRun)

    def validate_run(original: Wrapper, model: type, run: object, **arguments: Any) -> Any:
        if not airflows_caller() or not withholding.would_be_read(run, release):
            return original(model, run, **arguments)
        return withholding.without_events(run, lambda: original(model, run, **arguments))

    def build_context(original: Wrapper, context: Any, **fields: Any) -> None:
        def build() -> Any:
            original(context, **fields)
            return context.dag_run

        if airflows_caller() and isinstance(run := fields.get("dag_run"), DagRun):
            withholding.without_events(run, build)
        else:
            original(context, **fields)

    if options.mode != "on":
        return runner_class
    # First, so that nothing is withheld if these cannot be attached.
    wrap(BaseCallbackRequest, "to_json", filling.to_json)
    wrap(BaseExecutor, "send_callback", filling.send_callback)
    event.listen(DbCallbackRequest, "after_insert", filling.Filler(options, release).on_insert)
    wrap(DbCallbackRequest, "__init__", filling.make_row)
    wrap(models.DagRun, "model_validate", validate_run)
    wrap(DagRunContext, "__init__", build_context)
    if release < CALLBACKS_SHARE_A_TABLE:
        wrap(models.TIRunContext, "__init__", build_context)
    around(runner_class, "_process_executor_events", on_reports)
    around(runner_class, _FIND_SILENT_TASKS, on_heartbeats)
    around(runner_class, "_schedule_dag_run", on_scheduling)
    return runner_class


def _deferring(session: Session, method: str, within: str, subject: type) -> AbstractContextManager[None]:
    """Keeps the query for `subject` in Airflow's function `within` from loading events."""

    def run_query(_original: object, query: Any) -> Any:
        return getattr(withholding.deferring_events(session, query), method)()

    return wrapping(session, {method: interceptor(within, subject, run_query)})
