"""audit, explain and events. They only read, and need nothing installed."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, Union

from airflow_asset_link.api.arguments import require_integer
from airflow_asset_link.api.catalogue import CATALOGUE, paragraph, refusal, say
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import Survey, surveying

# dag_run.id, or the dag_id and run_id that Airflow shows.
RunName = Union[int, tuple[str, str]]


def audit(**options: Any) -> Row:
    """Finds lost and doubled events."""
    findings: list[Row] = []
    with surveying(["audit", "schedulers", "timeout"], options) as survey:
        checks = _checks_for(survey.values)
        survey.learn(*CATALOGUE["survey"])
        dags = [row["dag_id"] for row in survey.ask("inspect/audit/common.dags_to_read")]
        catchup_dags = json.dumps(list(filter(survey.catchup_of, dags)))
        for check in checks:
            for row in survey.ask(check, catchup_dags=catchup_dags):
                _add_row(findings, row)
    return {"findings": sorted(findings, key=lambda finding: (not finding["certain"], finding["dag_id"]))}


def explain(run: RunName, event_id: int, **options: Any) -> Row:
    """Says why an event is in or out of a run."""
    with surveying(["rule", "timeout"], options, event_id=require_integer("event_id", event_id)) as survey:
        plan = _plan_link(survey, run)
        survey.learn("inspect/survey.schedulers", "inspect/explain.event")
        [verdict] = survey.ask("inspect/explain.verdict")
    explanation = paragraph(
        say("reasons", verdict.pop("stated_reason")),
        say("remarks", verdict.pop("remark"), verdict),
        say("causes", verdict["cause"]),
    )
    return {**plan, "event_id": event_id, **verdict, "explanation": explanation}


def events(run: RunName, **options: Any) -> Iterator[Row]:
    """Streams a run's events by timestamp, then id. There is no timeout, since the reader sets the pace."""
    with surveying(["events"], options, timeout_seconds=0) as survey:
        _find_run(survey, run)
        yield from survey.stream("inspect/events.of_run")


def unlinked_events(dag_id: str, **options: Any) -> Iterator[Row]:
    """Streams every event that the audit counts as stranded or skipped for the Dag, in the same order."""
    with surveying(["events", "schedulers"], options, dag_id=str(dag_id), timeout_seconds=0) as survey:
        survey.learn(*CATALOGUE["survey"])
        yield from survey.stream("inspect/events.unlinked")


def _checks_for(values: Row) -> list[str]:
    """A kind that is never looked for would make an alert that never fires."""
    kinds = CATALOGUE["kinds"]
    mode = next((spec["only_with"] for spec in kinds.values() if values.get(spec["only_with"])), None)
    possible = [kind for kind in kinds if kinds[kind]["only_with"] == mode]
    asked = json.loads(values["kinds"]) if values["kinds"] else possible
    for kind in asked:
        if kind not in possible:
            flag = kind in kinds and CATALOGUE["groups"]["audit"][mode or kinds[kind]["only_with"]]["flag"]
            hint = f" {'with' if mode else 'without'} {flag}" if flag else ""
            raise refusal("no_kind", kind=kind, hint=hint, choices=", ".join(possible))
    return list(dict.fromkeys(kinds[kind]["check"] for kind in possible if kind in asked))


def _add_row(findings: list[Row], row: Row) -> None:
    """A finding's rows come together, each with one of its first events or runs."""
    ids = {"event_ids": row.pop("event_id"), "dag_run_ids": row.pop("dag_run_id")}
    advice = paragraph(say("causes", row["cause"]), say("remedies", row.pop("remedy")))
    if row.pop("place") == 1:
        findings.append({**row, "event_ids": [], "dag_run_ids": [], "advice": advice})
    for field, found in ids.items():
        if found is not None and found not in findings[-1][field]:
            findings[-1][field].append(found)


def _find_run(survey: Survey, run: RunName) -> None:
    if isinstance(run, tuple):
        survey.values["dag_id"], survey.values["run_id"] = map(str, run)
    else:
        survey.values["dag_run_id"] = require_integer("dag_run_id", run)
    survey.learn("inspect/survey.tables", "inspect/run.find")


def _plan_link(survey: Survey, run: RunName) -> Row:
    values = survey.values
    _find_run(survey, run)
    survey.learn("inspect/run.rule", "inspect/run.partition")
    if values["needs_catchup"]:
        values["catchup"] = survey.catchup_of(values["dag_id"])
    [arguments] = survey.ask("inspect/run.arguments")
    values.update(arguments)
    identity = {name: values[name] for name in ("dag_run_id", "dag_id", "run_id")}
    return {**identity, "rule": values["chosen_rule"], "arguments": arguments}
