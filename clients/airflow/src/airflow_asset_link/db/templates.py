"""Renders the sections in sql/, as src/db/template.ts does. Arguments are SQL that we wrote, never users' text."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_SQL = Path(__file__).parent.parent / "sql"

_HEADING = re.compile(r"^-- name: (\w+)\(.*\)(?:\n|\Z)", re.MULTILINE)
_TAG = re.compile(r'\{\{((?:"[^"]*"|[^"}])*)\}\}')
_TOKEN = re.compile(r'"[^"]*"|[\w/.]+|\S')
_BRANCHES = re.compile(r"/\* if (\w+) \*/(.*?)(?:/\* else \1 \*/(.*?))?/\* end \1 \*/")


@cache
def render(dialect: str, name: str, /, **arguments: str) -> str:
    """On one line and without comments, in which SQLAlchemy would take a `:name` for a placeholder."""
    return " ".join(re.sub("--.*", "", render_for_people(dialect, name, **arguments)).split())


@cache
def render_for_people(dialect: str, name: str, /, **arguments: str) -> str:
    file, section = name.split(".")

    def expand(text: str) -> str:
        return _TAG.sub(
            lambda tag: _placed(evaluate(deque(_TOKEN.findall(tag[1]))), text[: tag.start()]), text
        )

    def evaluate(tokens: deque[str]) -> str:
        """Takes one parameter, "text" or call off the front."""
        word = tokens.popleft()
        if word.startswith('"'):
            return expand(word[1:-1])
        if not _skip(tokens, "("):
            return arguments[word]
        passed = {}
        while not _skip(tokens, ")"):
            parameter = tokens[0]
            # A bare name hands on the parameter of that name.
            if tokens[1] == "=":
                tokens.popleft()
                tokens.popleft()
            passed[parameter] = evaluate(tokens)
            _skip(tokens, ",")
        return render_for_people(dialect, word if "." in word else f"{file}.{word}", **passed)

    return expand(_sections_of(file if "/" in file else f"{dialect}/{file}")[section])


def shared_text(name: str) -> str:
    """The value of a section that is one quoted text for every engine."""
    file, section = name.split(".")
    return _sections_of(file)[section].split("\n")[-1].strip("'")


def choose_branches(sql: str, values: Mapping[str, object]) -> str:
    """Settles each "if" by the value of that name, which counts as true unless it is null or false."""

    def choose(branches: re.Match[str]) -> str:
        name, then, otherwise = branches.groups("")
        return choose_branches(otherwise if values[name] is None or values[name] is False else then, values)

    return _BRANCHES.sub(choose, sql)


@cache
def _sections_of(file: str) -> dict[str, str]:
    _, *parts = _HEADING.split((_SQL / f"{file}.sql").read_text("utf-8"))
    return {name: body.rstrip() for name, body in zip(parts[::2], parts[1::2])}


def _placed(sql: str, preceding: str) -> str:
    """Indented to its tag. The comment that opens it stays only before a whole statement."""
    before = preceding.rpartition("\n")[2]
    indent = before[: len(before) - len(before.lstrip())]
    rest = re.sub(r"\A(--.*(\n|\Z))*", "", sql)
    is_worth_keeping = before == indent and rest.rstrip().endswith(";") and "`" not in sql[: -len(rest)]
    return re.sub("\n(?=.)", f"\n{indent}", sql if is_worth_keeping else rest)


def _skip(tokens: deque[str], token: str) -> bool:
    return bool(tokens) and tokens[0] == token and tokens.popleft() == token
