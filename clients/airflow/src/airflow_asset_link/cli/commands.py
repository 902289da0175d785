"""Each command calls its function and prints the answer."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, TextIO

from airflow_asset_link import api
from airflow_asset_link.api import catalogue
from airflow_asset_link.api.catalogue import CATALOGUE, options_in, say
from airflow_asset_link.api.database import Database
from airflow_asset_link.api.inspection import RunName
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.cli import dag_text, interrupt, text
from airflow_asset_link.cli.parser import WrongUsage, parse, read_id

FINE, FAILED, USAGE, FOUND = range(4)


@dataclass(frozen=True)
class Call:
    arguments: list[str]
    flags: dict[str, Any]
    out: TextIO
    err: TextIO

    def options(self, *groups: str) -> dict[str, Any]:
        return {name: self.flags[name] for name in ("url", "schema", *options_in(groups))}

    def has_any(self, *groups: str) -> bool:
        return any(self.flags[name] not in (None, False) for name in options_in(groups))

    def run_name(self, ids: list[str]) -> RunName:
        dag_id, run_id = self.flags["dag_id"], self.flags["run_id"]
        if not ids and dag_id is not None and run_id is not None:
            return dag_id, run_id
        if ids and dag_id is None and run_id is None and ids[0].isdecimal():
            return read_id(ids[0])
        raise WrongUsage(say("usage", "run"))

    def database_name(self) -> str:
        database = Database.find(self.flags["url"])
        return f"{database.name}, from {database.source}"

    def print(self, result: Row, lines: Iterable[str]) -> None:
        as_json = json.dumps(result, indent=2, ensure_ascii=False)
        print(as_json if self.flags["json"] else "\n".join(map(text.printable, lines)), file=self.out)

    def print_naming_database(self, result: Row, lines: Iterable[str]) -> None:
        named = f"Database: {self.database_name()}"
        self.print(result, [*lines, named])
        if self.flags["json"]:
            print(text.printable(named), file=self.err)


def _audit(call: Call) -> int:
    result = api.audit(**call.options("audit", "schedulers", "timeout"))
    call.print(result, text.describe_audit(result))
    return FOUND if result["findings"] else FINE


def _events(call: Call) -> int:
    flags = call.flags
    names = CATALOGUE["columns"]
    columns = list(names["events"])
    if flags["dag_id"] is not None and flags["run_id"] is None and not call.arguments:
        listing: Callable[..., Iterator[Row]] = api.unlinked_events if flags["unlinked"] else api.events
        rows = listing(dag_id=flags["dag_id"], **call.options("events", "selection", "schedulers"))
        columns += names["unlinked" if flags["unlinked"] else "fates"]
    elif flags["unlinked"] or call.has_any("selection"):
        raise WrongUsage(say("usage", "unlinked" if flags["unlinked"] else "selection"))
    else:
        rows = api.events(call.run_name(call.arguments), **call.options("events"))
    columns += ["extra"] * flags["extra"]
    call.out.writelines(text.events_as_json(rows) if flags["json"] else text.events_as_tabs(rows, columns))
    return FINE


def _explain(call: Call) -> int:
    flags, ids = call.flags, call.arguments
    named = ids if flags["dag_id"] is None else [flags["dag_id"], *ids]
    if len(named) == 1 and flags["run_id"] is None and not (ids and ids[0].isdecimal()):
        result = api.explain_dag(named[0], **call.options("schedulers", "timeout"))
        call.print(result, dag_text.describe_dag(result))
    elif ids and ids[-1].isdecimal() and (ids[1:] or flags["run_id"] is not None):
        result = api.explain(call.run_name(ids[:-1]), read_id(ids[-1]), **call.options("rule", "timeout"))
        call.print(result, text.describe_explanation(result))
    else:
        raise WrongUsage(say("usage", "explain"))
    return FINE


def _requeue(call: Call) -> int:
    flags = call.flags
    of_one_dag = flags["dag_id"] is not None or flags["event_ids"] or flags["uncertain"]
    if of_one_dag if flags["all"] else flags["dag_id"] is None:
        raise WrongUsage(say("usage", "requeue"))
    result = api.requeue(**call.options("requeue", "selection", "finding", "schedulers", "timeout"))
    call.print_naming_database(result, text.describe_requeue(result, uncertain=flags["uncertain"]))
    return FOUND if any(dag["undeliverable"] for dag in result["dags"]) else FINE


def _dismiss(call: Call) -> int:
    flags = call.flags
    if flags["dag_id"] is None:
        raise WrongUsage(say("usage", "dismiss"))
    if flags["undo"] or flags["dry_run"] or flags["note"] is not None or call.has_any("selection", "finding"):
        result = api.dismiss(**call.options("dismiss", "selection", "finding", "schedulers", "timeout"))
        call.print_naming_database(result, text.describe_dismissing(result))
    else:
        listed = api.dismissals(flags["dag_id"], **call.options("timeout"))
        call.print(listed, text.describe_dismissals(listed["dismissals"]))
    return FINE


def _status(call: Call) -> int:
    found = {**api.status(**call.options()), "database": call.database_name()}
    call.print(found, text.describe_status(found))
    return FINE if found["ok"] else FOUND


def _migrate(call: Call) -> int:
    result = api.migrate(**call.options())
    call.print_naming_database(result, text.describe_migration(result))
    return FINE


def _uninstall(call: Call) -> int:
    result = api.uninstall(**call.options("uninstall"))
    call.print_naming_database(result, text.describe_removal(result, dry_run=call.flags["dry_run"]))
    return FINE


def _sql(call: Call) -> int:
    result = api.sql(**call.options("script"))
    call.print(result, result["sql"].rstrip().split("\n"))
    return FINE


_COMMANDS: dict[str, Callable[[Call], int]] = {
    "audit": _audit,
    "events": _events,
    "explain": _explain,
    "requeue": _requeue,
    "dismiss": _dismiss,
    "status": _status,
    "migrate": _migrate,
    "uninstall": _uninstall,
    "sql": _sql,
}


def run(program: str, arguments: list[str], out: TextIO, err: TextIO) -> int:
    """Returns the exit status."""
    catalogue.program.set(program)
    try:
        try:
            with redirect_stdout(out):
                command, given, flags = parse(program, arguments, _COMMANDS)
            return _COMMANDS[command](Call(given, flags, out, err))
        except (WrongUsage, api.AssetLinkError) as error:
            as_json = re.search(r"(^| )(--json|-o ?json|--output[ =]json)( |$)", " ".join(arguments))
            return _fail(error, bool(as_json), out, err)
        finally:
            out.flush()
    except (BrokenPipeError, ConnectionResetError):
        # The reader of a pipe or a socket has seen enough, as `head` does.
        # To close MySQL's stream in good order is to read it all.
        os._exit(FINE)


def _fail(error: Exception, as_json: bool, out: TextIO, err: TextIO) -> int:
    code, done = getattr(error, "code", None), getattr(error, "done", None)
    # A URL typed in the wrong place comes back in the complaint about it.
    message = re.sub(r"(?s)://.*@", "://***@", str(error))
    # A query that we cancelled is no news.
    if not interrupt.stopping:
        print(f"asset-link: {text.printable(message)}", file=err)
        if as_json:
            print(
                text.compact_json(
                    {"error": {"code": code, "message": message, **({} if done is None else {"done": done})}}
                ),
                file=out,
            )
    return USAGE if isinstance(error, WrongUsage) or code == "AL002" else FAILED
