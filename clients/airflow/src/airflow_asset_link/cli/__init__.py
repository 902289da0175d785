"""`airflow asset-link` and `airflow-asset-link`. Every Airflow command imports this, so the rest loads on use."""

from __future__ import annotations

import argparse
import os
import sys
from typing import NoReturn


def airflow_commands() -> list[object]:
    """One command that hands on its arguments, so that both ways in have the same parser and the same errors."""
    from airflow.cli.cli_config import ActionCommand, Arg
    from airflow.utils import cli_action_loggers

    cli_action_loggers.register_pre_exec_callback(_before_airflows_command)
    return [
        ActionCommand(
            name="asset-link",
            help="Find, explain and requeue lost asset events",
            description="Each command has its own --help.",
            func=lambda parsed: _main("airflow asset-link", parsed.arguments),
            args=[
                Arg(
                    ("arguments",),
                    nargs=argparse.REMAINDER,
                    help="audit, events, explain, requeue, dismiss, status, migrate, uninstall or sql",
                )
            ],
        )
    ]


def _before_airflows_command(sub_command: str, **_: object) -> None:
    """`airflow tasks state` and `failed-deps` load all of a run's events, and read none. Airflow only logs a fault here."""
    if sub_command in ("task_state", "task_failed_deps"):
        from sqlalchemy import event
        from sqlalchemy.orm import ORMExecuteState, Session

        from airflow_asset_link.compat.hooks import find_no_events
        from airflow_asset_link.options import Options

        def on_execute(state: ORMExecuteState) -> None:
            find_no_events(state)

        if Options.read().mode == "on":
            event.listen(Session, "do_orm_execute", on_execute)


def main() -> NoReturn:
    _main("airflow-asset-link", sys.argv[1:])


def _main(program: str, arguments: list[str]) -> NoReturn:
    # Airflow logs to standard output. That goes to standard error, and only the answer to the real one.
    sys.stdout.flush()
    out = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)

    from airflow_asset_link.cli.commands import run
    from airflow_asset_link.cli.interrupt import cancelling_on_signals

    sys.exit(cancelling_on_signals(lambda: run(program, arguments, out, sys.stderr)))
