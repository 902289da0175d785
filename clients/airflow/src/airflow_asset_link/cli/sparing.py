"""`airflow tasks state` and `failed-deps` load all of a run's events, and read none."""

from airflow.utils import cli_action_loggers

from airflow_asset_link.options import Options

_COMMANDS = ("task_state", "task_failed_deps")


def spare_airflows_commands() -> None:
    cli_action_loggers.register_pre_exec_callback(_before_command)


def _before_command(sub_command: str, **_: object) -> None:
    """Airflow logs an exception from here, and goes on."""
    if sub_command in _COMMANDS and Options.read().mode == "on":
        from sqlalchemy import event
        from sqlalchemy.orm import ORMExecuteState, Session

        from airflow_asset_link.compat.hooks import find_no_events

        def on_execute(state: ORMExecuteState) -> None:
            find_no_events(state)

        event.listen(Session, "do_orm_execute", on_execute)
