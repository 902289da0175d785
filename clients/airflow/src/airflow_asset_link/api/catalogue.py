"""The options and sentences in sql/catalogue, which the Node command reads too. Queries name the sentences."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any


def _read(name: str) -> Any:
    return json.loads((Path(__file__).parent.parent / f"sql/catalogue/{name}.json").read_text("utf-8"))


CATALOGUE: dict[str, Any] = _read("commands")
SENTENCES: dict[str, dict[str, str | None]] = {**_read("sentences"), **_read("dag-sentences")}

# The name by which the command was run, which its advice repeats.
program: ContextVar[str] = ContextVar("program", default="airflow-asset-link")


class AssetLinkError(Exception):
    """`code` is one of AL001 to AL010, or None for a database's error of which we can say no more."""

    def __init__(self, message: str, code: str | None = None, done: list[str] | None = None) -> None:
        super().__init__(message)
        self.code = code
        # Where `requeue` of all Dags stopped halfway: those whose events it had requeued.
        self.done = done


def say(table: str, name: str | None, values: Mapping[str, object] | None = None) -> str:
    """Nothing, for no name. An entry that is null says what the cause of that name does."""
    if name is None:
        return ""
    entry = SENTENCES[table][name]
    if entry is None:
        return say("causes", name, values)
    return re.sub(r"\{(\w+)\}", lambda key: _fill_in(key[1], values or {}), entry)


def _fill_in(key: str, values: Mapping[str, Any]) -> str:
    """These placeholders make a command that can be pasted. `events` selects just a finding's."""
    if key == "program":
        return program.get()
    if key == "dag":
        return shlex.quote(values["dag_id"])
    if key == "span":
        return "".join(f" --{name} {values[name]}" for name in ("since", "until") if values.get(name))
    if key == "events":
        named = (
            f"--finding {values['finding']}" if values["finding"] else f"--event {_fill_in('ids', values)}"
        )
        return named + _fill_in("span", values)
    return as_ranges(set(values["event_ids"])) if key == "ids" else str(values[key])


def as_ranges(ids: set[int]) -> str:
    """As --event takes them: 7,9,858-862."""
    firsts, lasts = (sorted(each for each in ids if each + step not in ids) for step in (-1, 1))
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in zip(firsts, lasts))


def refusal(error: str, /, **values: object) -> AssetLinkError:
    """One of the catalogue's errors, each of which starts with its code."""
    message = say("errors", error, values)
    return AssetLinkError(message, message[:5])


def paragraph(*parts: str) -> str:
    return " ".join(filter(None, parts))


def first_few(items: Sequence[object]) -> str:
    more = len(items) - 10
    return ", ".join(map(str, items[:10])) + (f" and {more:,} more" if more > 0 else "")


def options_in(groups: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {name: spec for group in groups for name, spec in CATALOGUE["groups"][group].items()}
