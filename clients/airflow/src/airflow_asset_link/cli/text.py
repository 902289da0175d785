"""Lays answers out for people, as the Node command does. A test compares the two."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import chain, islice

from airflow_asset_link.api.catalogue import CATALOGUE, first_few, say
from airflow_asset_link.api.installation import is_damaged
from airflow_asset_link.api.sessions import Row

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def printable(text: str) -> str:
    """Names come from the database, and must not drive the terminal or break a line."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def describe_audit(result: Row) -> Iterator[str]:
    findings = result["findings"]
    for finding in findings:
        count = _counted(finding["count"], CATALOGUE["kinds"][finding["kind"]]["counts"])
        yield f"{finding['dag_id']}: {finding['kind']}, {count} ({'certain' if finding['certain'] else 'not certain'})"
        details = {
            "From": finding["earliest"],
            "To": finding["latest"],
            "Cause": finding["cause"],
            "Partition": finding["partition_key"],
            "First events": first_few(finding["event_ids"]),
            "First runs": first_few(finding["dag_run_ids"]),
            "What to do": finding["advice"],
        }
        yield from (f"  {line}" for line in _fields(details))
        yield ""
    certain = sum(finding["certain"] for finding in findings)
    yield f"{_counted(len(findings), 'finding')}, {certain} certain." if findings else "No findings."
    if "safe_cutoff" in result:
        yield say("remarks", "safe_cutoff", result)


def describe_explanation(result: Row) -> Iterator[str]:
    run = "run {dag_run_id} ({dag_id}, {run_id})".format_map(result)
    yield f"Event {result['event_id']} is {'in' if result['linked'] else 'not in'} {run}."
    arguments = ", ".join(f"{name} {_plain(value)}" for name, value in result["arguments"].items())
    yield from _fields(
        {
            "Why": result["explanation"],
            "Route": result["route"] or "none",
            "Timestamp": result["timestamp"],
            "Rule": f"{result['rule']} ({arguments})",
            "Later than": result["later_than"] or "no bound",
            "No later than": result["no_later_than"] or "no bound",
            "Linked to run": result["other_dag_run_id"],
        }
    )


def describe_requeue(result: Row, *, uncertain: bool) -> list[str]:
    lines = [line for dag in result["dags"] for line in _describe_requeued(dag)]
    if not result["dry_run"] and (served := [dag for dag in result["dags"] if dag["requeued"]]):
        lines.append(say("remarks", "after_requeue", served[0]))
    return lines or [
        result.get("explanation") or say("remarks", "nothing_uncertain" if uncertain else "nothing_certain")
    ]


def describe_dismissing(result: Row) -> Iterator[str]:
    if not result["event_ids"]:
        yield say("remarks", "nothing_to_undo" if result["undo"] else "nothing_to_dismiss")
        return
    done, would_do = ("took back", "would take back") if result["undo"] else ("dismissed", "would dismiss")
    yield f"{result['dag_id']}: {would_do if 'dry_run' in result else done} {_events(result['event_ids'])}"
    for remark in ("still_delivered", "in_failed_run"):
        if ids := result.get(remark):
            yield say("remarks", remark, {**result, "some": _events(ids)})


def describe_dismissals(dismissals: list[Row]) -> Iterator[str]:
    for each in dismissals:
        note = f" ({each['note']})" if each["note"] else ""
        yield f"{each['dismissed_at']}  {_events(each['event_ids'])}{note}"
    if not dismissals:
        yield say("remarks", "nothing_dismissed")


def describe_status(found: Row) -> Iterator[str]:
    migrations = found["migrations"]
    yield from _fields(
        {
            "Airflow": f"{found['airflow']['release']} on {found['dialect']}, in schema {found['schema']}",
            "Database": found["database"],
            "Rules that fit": ", ".join(found["rules"]),
            "Events": found["protection"]["explanation"],
            "Applied": _counted(len(migrations["applied"]), "migration"),
            "Pending": ", ".join(migrations["pending"]),
            "Unknown": ", ".join(migrations["unknown"]),
            "Missing rights": ", ".join(found["missing_rights"]),
            "Warning": "; ".join(found["warnings"]),
        }
    )
    for routine in found["routines"]:
        yield from _fields({"Routine": "{name:28}{state}".format_map(routine)})
    if found["ok"] or migrations["unknown"]:
        yield say("remarks", "ready" if found["ok"] else "newer")
    else:
        yield say(
            "remarks",
            "migrate" if migrations["pending"] or any(map(is_damaged, found["routines"])) else "cannot_call",
        )


def describe_migration(result: Row) -> Iterator[str]:
    yield from (f"Restored {name}" for name in result["restored"])
    yield from (f"Applied {name}" for name in result["applied"])
    yield "Up to date."


def describe_removal(result: Row, *, dry_run: bool) -> list[str]:
    removed, discarded = ("Would remove", "Would discard") if dry_run else ("Removed", "Discarded")
    lines = [f"{removed} {name}" for name in result["removed"]]
    if record := result.get("discarded"):
        dags, dismissals = (
            _counted(record["recorded_dags"], "Dag"),
            _counted(record["dismissals"], "dismissal"),
        )
        lines.append(f"{discarded} the record of deliveries to {dags}, and {dismissals}.")
    return lines or ["Nothing is installed here."]


def events_as_json(events: Iterator[Row]) -> Iterator[str]:
    separator = "["
    for event in events:
        # The payload goes in as it is stored, so that its numbers keep their digits.
        payload = f',"extra":{event.pop("extra")}' if "extra" in event else ""
        yield f"{separator}\n{compact_json(event)[:-1]}{payload}}}"
        separator = ","
    yield "\n]\n" if separator == "," else "[\n]\n"


def events_as_tabs(events: Iterator[Row], columns: list[str]) -> Iterator[str]:
    # Nothing is written before the run is found.
    first = list(islice(events, 1))
    yield "\t".join(columns) + "\n"
    for event in chain(first, events):
        yield "\t".join([_plain(event[column]) for column in columns]) + "\n"


def _events(ids: list[int]) -> str:
    return f"{_counted(len(ids), 'event')}: {first_few(ids)}"


def _describe_requeued(dag: Row) -> Iterator[str]:
    def line(what: str, ids: list[int]) -> list[str]:
        return [f"{dag['dag_id']}: {what} {_events(ids)}"] if ids else []

    if "warning" in dag:
        yield "{dag_id}: {warning}".format_map(dag)
    yield from line("would requeue" if "next_run" in dag else "requeued", dag["requeued"])
    yield from line(
        f"its next {_counted(dag['runs'], 'run') if 'runs' in dag else 'run'} would get",
        dag.get("next_run", []),
    )
    yield from line("the queue already covers", dag["already_queued"])
    for refused in dag["undeliverable"]:
        yield from line("cannot deliver", refused["event_ids"])
        yield "  {reason}: {explanation}".format_map(refused)


def _fields(values: Row) -> list[str]:
    """Labelled lines, leaving out those with nothing to say."""
    return [f"{label + ':':16}{value}" for label, value in values.items() if value not in (None, "")]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _plain(value: object) -> str:
    if isinstance(value, str):
        return printable(value)
    return "" if value is None else str(value).lower()
