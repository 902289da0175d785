"""The project's migrations/ and queries/ folders, which the build puts in the wheel."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parent.parent


class Migration(NamedTuple):
    """Defines one routine, and is named for it."""

    name: str
    sql: str

    @property
    def routine(self) -> str:
        return f"asset_link_{self.name.partition('_')[2]}"

    def defines(self, definition: str) -> bool:
        """`definition` is an installed routine, which the catalog writes back as its migration ends."""
        return _essence_of(self.sql).endswith(_essence_of(definition))


def read_migrations(dialect: str) -> list[Migration]:
    return [
        Migration(file.stem, file.read_text("utf-8"))
        for file in sorted(_PACKAGE.glob(f"migrations/{dialect}/*.sql"))
    ]


def read_queries(dialect: str) -> dict[str, str]:
    """By the names of their sections in sql/."""
    queries: dict[str, str] = json.loads((_PACKAGE / f"queries/{dialect}.json").read_text("utf-8"))
    return queries


def latest_by_routine(migrations: Iterable[Migration]) -> list[Migration]:
    return list({migration.routine: migration for migration in migrations}.values())


def _essence_of(sql: str) -> str:
    """Without comments and layout, which the mysql client and dump tools do not keep."""
    return " ".join(re.sub(r"--.*", "", sql).split())
