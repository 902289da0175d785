"""The project's migrations/ folder, which the build puts in the wheel."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent.parent / "migrations"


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
        Migration(file.stem, file.read_text("utf-8")) for file in sorted(_FOLDER.glob(f"{dialect}/*.sql"))
    ]


def read_statements(dialect: str) -> dict[str, str]:
    """The lock, the ledger and the catalog queries, as `asset-link migrate` runs them."""
    statements: dict[str, str] = json.loads((_FOLDER / "installer.json").read_text("utf-8"))[dialect]
    return statements


def latest_by_routine(migrations: Iterable[Migration]) -> list[Migration]:
    return list({migration.routine: migration for migration in migrations}.values())


def _essence_of(sql: str) -> str:
    """Without comments and layout, which the mysql client and dump tools do not keep."""
    return " ".join(re.sub(r"--.*", "", sql).split())
