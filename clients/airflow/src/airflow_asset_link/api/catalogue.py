"""The options and sentences in sql/catalogue, which the Node command reads too. Queries name the sentences."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any


def _read(name: str) -> Any:
    return json.loads((Path(__file__).parent.parent / f"sql/catalogue/{name}.json").read_text("utf-8"))


CATALOGUE: dict[str, Any] = _read("commands")
SENTENCES: dict[str, dict[str, str | None]] = {**_read("sentences"), **_read("dag-sentences")}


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
    return say("causes", name) if entry is None else entry.format_map(values or {})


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
