"""Tells which known release a feature is running in by Airflow's code, since vendors patch their builds."""

from __future__ import annotations

import ast
import json
import zipfile
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path

from airflow_asset_link.compat.feature import Feature, Internals, Release

Hashes = dict[str, str]

RECORD = Path(__file__).with_suffix(".json")

_LOGGERS = ("log", "self.log", "cls.logger()")
# A class's annotations do count: they define a model's fields.
_WITHOUT_EFFECT = ("arg.annotation", "FunctionDef.returns", "AsyncFunctionDef.returns", "Constant.kind")


class Unknown(ValueError):
    """This Airflow is not one that a feature can rely on."""


def recorded() -> dict[Release, Hashes]:
    record = json.loads(RECORD.read_text())
    return {Release(*map(int, version.split("."))): hashes for version, hashes in record.items()}


def recognise(
    feature: Feature, actual: Hashes, known: dict[Release, Hashes], version: str, assumed: str
) -> Release:
    """The release that is `assumed`, or else the newest in which all that the feature relies on is as it is here."""

    def changed_since(release: Release) -> list[str]:
        return [name for name in feature.names_in(release) if actual.get(name) != known[release].get(name)]

    named = [each for each in known if str(each) == assumed.partition("+")[0]]
    release = min(named or sorted(known, reverse=True), key=lambda each: len(changed_since(each)))
    if named:
        problem = ", ".join(f"it has no {name}" for name in changed_since(release) if name not in actual)
    elif not (assumed or version).startswith("3."):
        problem = "it knows only Airflow 3"
    else:
        problem = ", ".join(f"{name} is not as in {release}" for name in changed_since(release))
    if problem:
        remedy = "upgrade the plugin, or set [asset_link] assume_release"
        raise Unknown(
            f"Airflow {assumed or version} is not a release that this plugin knows: {problem}; {remedy}"
        )
    return release


def take(package: Path | zipfile.Path, relied_on: Iterable[Internals]) -> Hashes:
    """`package` is the `airflow` directory, installed or in a wheel."""
    return dict(sorted(pair for each in relied_on for pair in _hashes_of(package, each)))


@cache
def _hashes_of(package: Path | zipfile.Path, internals: Internals) -> list[tuple[str, str]]:
    file = package / f"{internals.module.replace('.', '/')}.py"
    outermost = ast.parse(file.read_bytes() if file.exists() else "").body
    nodes = outermost + [each for node in outermost if isinstance(node, ast.ClassDef) for each in node.body]
    code = {
        internals.prefix + name: [each for each in nodes if getattr(each, "name", "") == name]
        for name in internals.names.split()
    }
    return [
        (name, sha256(ascii(_essence(code[name])).encode()).hexdigest()[:12]) for name in code if code[name]
    ]


def _essence(node: object) -> object:
    """What the code does, in a form that is the same on every Python, as `ast.dump` is not."""
    if isinstance(node, list):
        return [_essence(each) for each in node if not _only_informs(each)]
    if not isinstance(node, ast.AST):
        return node
    kind = type(node).__name__
    return kind, {
        field: _essence(value)
        for field, value in sorted(ast.iter_fields(node))
        if value not in (None, []) and f"{kind}.{field}" not in _WITHOUT_EFFECT
    }


def _only_informs(node: object) -> bool:
    """A docstring, or a line for the log."""
    value = node.value if isinstance(node, ast.Expr) else None
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        return ast.unparse(value.func.value) in _LOGGERS
    return isinstance(value, ast.Constant)
