"""The project's migrations, which the build puts in the wheel."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parent.parent
# Stands among the routines, since its migration too is safe to repeat, and restores what is missing.
TABLES = "asset_link_tables"


class Migration(NamedTuple):
    """Defines one routine, or our tables, and is named for that. Or else it changes our tables once."""

    name: str
    sql: str

    @property
    def routine(self) -> str:
        return f"asset_link_{self.name.partition('_')[2]}"

    @property
    def is_once(self) -> bool:
        return "_once_" in self.name

    def defines(self, definition: str) -> bool:
        """`definition` is an installed routine, which the catalog writes back as its migration ends."""
        return _essence_of(self.sql).endswith(_essence_of(definition))


def read_migrations(dialect: str) -> list[Migration]:
    return [
        Migration(file.stem, file.read_text("utf-8"))
        for file in sorted(_PACKAGE.glob(f"migrations/{dialect}/*.sql"))
    ]


def newer_than_shipped(applied: Iterable[str], shipped: list[Migration]) -> list[str]:
    """Older names that this package lacks are of superseded routines."""
    return sorted(name for name in applied if name > shipped[-1].name)


def latest_by_routine(migrations: Iterable[Migration]) -> list[Migration]:
    return list({migration.routine: migration for migration in migrations if not migration.is_once}.values())


def _essence_of(sql: str) -> str:
    """Without comments and layout, which the mysql client and dump tools do not keep."""
    return " ".join(re.sub(r"--.*", "", sql).split())
