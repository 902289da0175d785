"""What of ours a database holds, set against what this package ships."""

from __future__ import annotations

from typing import Any

from airflow_asset_link.api.catalogue import say
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import Survey, surveying
from airflow_asset_link.db.shipped import (
    TABLES,
    Migration,
    latest_by_routine,
    newer_than_shipped,
    read_migrations,
)


def status(**options: Any) -> Row:
    """`ok` is whether all is installed as shipped, as far as this account can see, and it may call it."""
    with surveying([], options) as survey:
        session, found = survey.session, survey.values
        survey.learn("inspect/survey.tables", "inspect/status.revision")
        shipped = {migration.name: migration for migration in read_migrations(session.dialect)}
        applied = [row["name"] for row in survey.ask("inspect/status.ledger")] if found["has_ledger"] else []
        promised = [each for each in latest_by_routine(shipped.values()) if each.name in applied]
        promised = [each for each in promised if each.routine != TABLES or not found["has_all_our_tables"]]
        installed = session.find_routines([migration.routine for migration in promised])
        lacking = _lacking(survey, "inspect/rights.all")
        [protection] = survey.ask("inspect/status.protection")

    pending = [name for name in shipped if name not in applied]
    unknown = newer_than_shipped(applied, list(shipped.values()))
    routines = [
        {"name": each.routine, "state": _state_of(each, installed.get(each.routine))} for each in promised
    ]
    missing_rights = [
        *(
            f"EXECUTE on {each.routine}"
            for each in promised
            if not installed.get(each.routine, {}).get("callable", True)
        ),
        *lacking,
    ]
    explanation = say("protection", protection.pop("verdict"), protection)
    warning = say("remarks", "unknown_revision", {**found, "revision": found["revision"] or "(none)"})
    return {
        "ok": not (pending or unknown or missing_rights or any(map(is_damaged, routines))),
        "dialect": session.dialect,
        "schema": found["schema_name"],
        "airflow": {"release": found["airflow_release"], "revision": found["revision"]},
        "rules": found["rules"].split(", "),
        "migrations": {"applied": applied, "pending": pending, "unknown": unknown},
        "routines": routines,
        "missing_rights": missing_rights,
        "protection": {**protection, "explanation": explanation},
        "warnings": [] if found["is_known_revision"] else [warning],
    }


def is_damaged(routine: Row) -> bool:
    return routine["state"] in ("missing", "changed")


def _lacking(survey: Survey, query: str) -> list[str]:
    rights = [right for right in survey.ask(query) if not survey.session.has_right(**right)]
    return sorted("{privilege} on {table_name}".format_map(right) for right in rights)


def _state_of(migration: Migration, routine: Row | None) -> str:
    if routine is None:
        return "missing"
    if routine["definition"] is None:
        return "cannot tell"
    return "ok" if migration.defines(routine["definition"]) else "changed"
