"""Turns a Dag's summary into what summary.html shows."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timezone

from airflow_asset_link.api.dags import sum_up_wide_aliases
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.page import wording

_CHARTED = ("processed", "running", "waiting", "paused", "failed", "lost")
# By how much they need a person.
_UNDELIVERED = ("lost", "paused", "waiting")
_COUNTED = ("failed", *_UNDELIVERED, "running", "dismissed")
_BARS = 48
_NAMES_SHOWN = 3
_ASSETS_SHOWN = 10
# These pass by themselves, or leave the Dag able to run.
_MILD_BLOCKS = (
    "waiting_for_assets",
    "max_active_runs",
    "time_schedule",
    "incomplete_partition",
    "not_queued",
)
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def of(summary: Row) -> Row:
    explanation = summary["explanation"]
    counts, cut = _counts(summary["counts"])
    partitions = _partitions(summary)
    tone, headline, notes = _verdict(summary, counts, partitions)
    assets = sorted(sum_up_wide_aliases(explanation["assets"]), key=lambda asset: not asset["waiting"])
    return {
        "tone": tone,
        "headline": headline,
        "notes": notes,
        "banner": wording.banner(summary["plugin"]) if assets else "",
        "has_hidden_events": summary["has_hidden_events"],
        "schedule": _schedule(summary),
        "chart": _chart(summary["recent"]),
        "assets": assets[:_ASSETS_SHOWN],
        "more_assets": assets[_ASSETS_SHOWN:],
        "partitions": partitions,
        "counts": counts,
        "is_waiting_cut": "waiting" in cut,
        "fates": [
            fate
            for fate in (*_COUNTED, "processed")
            if fate != "paused" or summary["facts"]["queue_names_events"]
        ],
        "first_fate": next((fate for fate in ("failed", *_UNDELIVERED) if fate in counts), ""),
    }


def _counts(rows: list[Row]) -> tuple[dict[str, str], set[str]]:
    """Such as "620" or "5,000+", for each fate that has any; and the fates of which there may be more."""
    cut = set(json.loads(rows[0]["cut_kinds"])) if rows else set()
    cut.update(_UNDELIVERED if "undelivered" in cut else ())
    totals = {fate: sum(row["count"] for row in rows if row["fate"] == fate) for fate in _COUNTED}
    return {fate: f"{total:,}{'+' if fate in cut else ''}" for fate, total in totals.items() if total}, cut


def _verdict(summary: Row, counts: dict[str, str], partitions: list[Row]) -> tuple[str, str, list[str]]:
    """A tone, one short sentence, and whatever else there is to say."""
    explanation = summary["explanation"]
    blocks = dict(zip(explanation["blocked_by"], explanation["explanations"]))
    holding = [block for block in blocks if block not in _MILD_BLOCKS]
    troubles = [
        (fate, f"{count} {'event has' if count == '1' else 'events have'} {what}.")
        for fate, what in wording.TROUBLES.items()
        if (count := counts.get(fate))
    ]
    if "no_asset_schedule" in blocks:
        return "idle", "This Dag is not scheduled on assets.", [sentence for _, sentence in troubles]
    if holding:
        statements = [("failed", wording.HEADLINES.get(holding[0], "This Dag is held back.")), *troubles]
    else:
        statements = [*troubles, _state(summary, partitions)]
    # The statements say as much.
    told = {"waiting_for_assets", "incomplete_partition", "not_queued" if "paused" in counts else ""}
    notes = [wording.NOTES.get(block) or why for block, why in blocks.items() if block not in told]
    notes += [each["explanation"] for each in explanation["possible"] if each["cause"] not in told]
    return *statements[0], [sentence for _, sentence in statements[1:]] + notes


def _state(summary: Row, partitions: list[Row]) -> tuple[str, str]:
    facts = summary["facts"]
    if facts["is_running"]:
        return "running", "This Dag is running."
    if partitions:
        lacking = partitions[0]["lacking"]
        wanted = f"an event on {lacking}" if lacking else "more keys, or for the scheduler"
        return "waiting", f"Partition {partitions[0]['key']} is waiting for {wanted}."
    if facts["is_met"]:
        return "running", "This Dag has the events that it needs for its next run."
    lacking = _names(asset for asset in summary["explanation"]["assets"] if not asset["queued"])
    return "waiting" if facts["is_queued"] else "idle", f"This Dag is waiting for an event on {lacking}."


def _names(assets: Iterable[Row]) -> str:
    return _first_few(list(dict.fromkeys(each["via"] or each["name"] for each in assets)), ", ")


def _first_few(names: list[str], separator: str) -> str:
    more = [f"{len(names) - _NAMES_SHOWN:,} more"] if names[_NAMES_SHOWN:] else []
    return separator.join(names[:_NAMES_SHOWN] + more)


def _partitions(summary: Row) -> list[Row]:
    rows, assets = summary["partitions"], summary["explanation"]["assets"]
    had = {(row["partition_run_id"], row["asset_id"]) for row in rows}
    return [
        {
            "key": row["partition_key"],
            "since": row["since"],
            "lacking": _names(asset for asset in assets if (partition, asset["asset_id"]) not in had),
        }
        for partition, row in {row["partition_run_id"]: row for row in rows}.items()
    ]


def _schedule(summary: Row) -> Row:
    schedule, cap = summary["schedule"], summary["explanation"].get("cap")
    expression = json.loads(schedule["asset_expression"] or "null")
    return {
        "condition": _condition(expression) if expression else "",
        "timetable": schedule["timetable_summary"],
        "next_time": schedule["next_time"],
        "cap": cap["explanation"] if cap else "It has no cap.",
    }


def _condition(expression: Row, *, is_inner: bool = False) -> str:
    """Such as "orders and (refunds or returns)"."""
    [(kind, content)] = expression.items()
    if kind not in ("all", "any"):
        return str(content.get("name") or content["uri"])
    parts = [_condition(part, is_inner=is_inner or len(content) > 1) for part in content]
    text = _first_few(parts, " and " if kind == "all" else " or ")
    return f"({text})" if is_inner and len(parts) > 1 else text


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
        for fate in (each for each in _CHARTED if counts[place, each]):
            height = 100 * counts[place, fate] / tallest
            top -= height
            bars.append({"x": place, "y": top, "height": height, "fate": fate, "count": counts[place, fate]})
    return {"width": _BARS, "bars": bars, "first": events[0]["timestamp"], "last": events[-1]["timestamp"]}


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def ago(text: str) -> str:
    seconds = max(1, (datetime.now(timezone.utc) - _time(text)).total_seconds())
    unit, count = next((unit, int(seconds // length)) for unit, length in _UNITS if seconds >= length)
    return f"{count} {unit}{'' if count == 1 else 's'} ago"
