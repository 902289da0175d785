"""`airflow asset-link` and `airflow-asset-link`. Every Airflow command imports this, so the rest loads on use."""

from __future__ import annotations

import argparse
import os
import sys
from typing import NoReturn


def airflow_commands() -> list[object]:
    """One command that hands on its arguments, so that both ways in have the same parser and the same errors."""
    from airflow.cli.cli_config import ActionCommand, Arg

    from airflow_asset_link.cli.sparing import spare_airflows_commands

    # This is all of ours that those commands run.
    spare_airflows_commands()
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
