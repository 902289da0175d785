"""Turns an answer into what page.html shows."""

from __future__ import annotations

import math
import shlex
from collections import Counter
from datetime import datetime, timezone

from airflow_asset_link.api.catalogue import say
from airflow_asset_link.api.dags import sum_up_wide_aliases
from airflow_asset_link.api.sessions import Row

_FATES = ("processed", "running", "waiting", "paused", "failed", "lost")
_LISTED_FATES = ("failed", "lost", "paused", "waiting")
_EVENTS_ON_A_PAGE = 25
_BARS = 48
# These pass by themselves.
_ORDINARY_BLOCKS = ("waiting_for_assets", "max_active_runs", "time_schedule", "incomplete_partition")
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def of(found: Row, fate: str, page: int) -> Row:
    counts = Counter(event["fate"] for event in found["events"])
    fates = [each for each in _LISTED_FATES if counts[each]]
    fate = fate if fate in fates else next(iter(fates), "")
    pages = math.ceil(counts[fate] / _EVENTS_ON_A_PAGE)
    page = max(1, min(page, pages))
    listed = [event for event in found["events"] if event["fate"] == fate]
    listed = listed[(page - 1) * _EVENTS_ON_A_PAGE : page * _EVENTS_ON_A_PAGE]
    tone, headline, notes = _verdict(found)
    named = {"dag_id": found["dag_id"], "event_ids": [event["id"] for event in listed]}
    return {
        "tone": tone,
        "headline": headline,
        "notes": notes,
        "warning": found["warning"] if found["assets"] else "",
        "chart": _chart(found["events"]),
        "counts": {each: counts[each] for each in _FATES if counts[each] or each != "paused"},
        "assets": sum_up_wide_aliases(found["assets"]),
        "is_cut": any(asset["is_cut"] for asset in found["assets"]),
        "fates": fates,
        "fate": fate,
        "page": page,
        "pages": pages,
        "listed": listed,
        "command": say("mending", fate or None, named),
        "ago": _ago,
    }


def trouble(dag_id: str, code: str | None) -> str:
    what = "took too long to answer" if code == "AL010" else "could not answer"
    return f'The database {what}. Try again, or run "airflow-asset-link explain --dag {shlex.quote(dag_id)}".'


def _verdict(found: Row) -> tuple[str, str, list[str]]:
    """A tone, one sentence, and whatever else there is to say."""
    blocks, facts = found["blocks"], found["facts"]
    if "no_asset_schedule" in blocks:
        return "idle", "This Dag is not scheduled on assets.", []
    notes = [each["explanation"] for each in found["possible"]]
    if holding := [why for block, why in blocks.items() if block not in _ORDINARY_BLOCKS]:
        return "failed", f"This Dag is held back. {holding[0]}", holding[1:] + notes
    notes = [why for block, why in blocks.items() if block != "waiting_for_assets"] + notes
    if facts["is_running"]:
        return "running", "This Dag is running.", notes
    if facts["is_met"]:
        return "running", "This Dag has the events that it needs for its next run.", notes
    lacking = list(
        dict.fromkeys(each["via"] or each["name"] for each in found["assets"] if not each["queued"])
    )
    names = ", ".join(lacking[:3]) + (f" and {len(lacking) - 3:,} more" if lacking[3:] else "")
    return "waiting" if facts["is_queued"] else "idle", f"This Dag is waiting for an event on {names}.", notes


def _chart(events: list[Row]) -> Row | None:
    """Stacked bars, in a box that is 100 high and has one unit of width for each."""
    if not events:
        return None
    times = [_time(event["timestamp"]) for event in events]
    first, last = min(times), max(times)
    span = (last - first).total_seconds()
    places = [
        round((each - first).total_seconds() / span * (_BARS - 1)) if span else _BARS // 2 for each in times
    ]
    counts = Counter(zip(places, (event["fate"] for event in events)))
    tallest = max(Counter(places).values())
    bars = []
    for place in sorted(set(places)):
        top = 100.0
        for fate in (each for each in _FATES if counts[place, each]):
            height = 100 * counts[place, fate] / tallest
            top -= height
            bars.append({"x": place, "y": top, "height": height, "fate": fate, "count": counts[place, fate]})
    return {"width": _BARS, "bars": bars, "first": events[-1]["timestamp"], "last": events[0]["timestamp"]}


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def _ago(text: str) -> str:
    seconds = max(1, (datetime.now(timezone.utc) - _time(text)).total_seconds())
    unit, count = next((unit, int(seconds // length)) for unit, length in _UNITS if seconds >= length)
    return f"{count} {unit}{'' if count == 1 else 's'} ago"
