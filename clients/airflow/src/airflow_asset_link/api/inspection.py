"""audit, explain and events. They only read, and need nothing installed."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Union
from urllib.parse import unquote

from airflow_asset_link.api.arguments import require_integer, require_text
from airflow_asset_link.api.catalogue import CATALOGUE, paragraph, refusal, say
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import Survey, surveying

# dag_run.id, or the dag_id and run_id that Airflow shows.
RunName = Union[int, tuple[str, str]]

_OF_A_DAG = ["events", "selection", "schedulers"]
_FIELDS_OF_A_FINDING = ("kind", "dag_id", "certain", "cause", "count", "earliest", "latest", "partition_key")


def audit(**options: Any) -> Row:
    """Finds lost, failed and doubled events."""
    findings: list[Row] = []
    with surveying(["audit", "schedulers", "timeout"], options) as survey:
        checks = _checks_for(survey.values)
        survey.learn(*CATALOGUE["survey"], "inspect/audit/common.mode")
        survey.learn_catchup_dags()
        for check in checks:
            findings += _findings_in(survey.ask(check))
    findings.sort(key=lambda finding: (not finding["certain"], finding["dag_id"]))
    if not (cutoff := survey.values["before_clean"]):
        return {"findings": findings}
    times = [finding["earliest"] for finding in findings]
    return {"findings": findings, "safe_cutoff": min(times, default=f"{cutoff.replace(' ', 'T')}Z")}


def explain(run: RunName, event_id: int, **options: Any) -> Row:
    """Says why an event is in or out of a run."""
    with surveying(["rule", "timeout"], options, event_id=require_integer("event_id", event_id)) as survey:
        plan = _plan_link(survey, run)
        survey.learn("inspect/survey.schedulers", "inspect/explain.event", "inspect/outlook.of_run")
        [verdict] = survey.ask("inspect/explain.verdict")
    explanation = paragraph(
        say("reasons", verdict.pop("stated_reason")),
        say("remarks", verdict.pop("remark"), verdict),
        say("causes", verdict["cause"]),
    )
    return {**plan, "event_id": event_id, **verdict, "explanation": explanation}


def events(run: RunName | None = None, *, dag_id: str | None = None, **options: Any) -> Iterator[Row]:
    """Streams a run's events, or a Dag's with their fates, by timestamp and then id.

    There is no timeout, since the reader sets the pace.
    """
    if run is None and dag_id is not None:
        with listing(dag_id, options, timeout_seconds=0) as survey:
            survey.learn("inspect/selection.end_of_first_page")
            yield from survey.stream("inspect/events.first_page_of_dag", "inspect/events.rest_of_dag")
    elif run is not None and dag_id is None:
        with surveying(["events"], options, timeout_seconds=0) as survey:
            _find_run(survey, run)
            yield from survey.stream("inspect/events.of_run")
    else:
        raise refusal("run_or_dag")


@contextmanager
def listing(dag_id: str, options: Mapping[str, Any], timeout_seconds: float) -> Iterator[Survey]:
    """Knows all that a query needs in order to list the Dag's selected events."""
    with surveying(_OF_A_DAG, options, dag_id=str(dag_id), timeout_seconds=timeout_seconds) as survey:
        survey.session.keep_cache_small()
        survey.values["dialect"] = survey.session.dialect
        survey.learn(*CATALOGUE["survey"], *CATALOGUE["listing_questions"])
        survey.learn_outlook()
        yield survey


def unlinked_events(dag_id: str, **options: Any) -> Iterator[Row]:
    """Streams every event that the audit counts as stranded or skipped for the Dag, in the same order."""
    with surveying(_OF_A_DAG, options, dag_id=str(dag_id), timeout_seconds=0) as survey:
        survey.learn(*CATALOGUE["survey"])
        if survey.values["fate"] or survey.values["failed"]:
            raise refusal("unlinked_by_fate")
        yield from survey.stream("inspect/events.unlinked")


def _checks_for(values: Row) -> list[str]:
    """A kind that is never looked for would make an alert that never fires."""
    kinds = CATALOGUE["kinds"]
    mode = next((spec["only_with"] for spec in kinds.values() if values.get(spec["only_with"])), None)
    possible = [
        kind for kind in kinds if mode in (kinds[kind]["only_with"], kinds[kind].get("also_with", ""))
    ]
    asked = json.loads(values["kinds"]) if values["kinds"] else possible
    for kind in asked:
        if kind not in possible:
            flag = kind in kinds and CATALOGUE["groups"]["audit"][mode or kinds[kind]["only_with"]]["flag"]
            hint = f" {'with' if mode else 'without'} {flag}" if flag else ""
            raise refusal("no_kind", kind=kind, hint=hint, choices=", ".join(possible))
    return list(dict.fromkeys(kinds[kind]["check"] for kind in possible if kind in asked))


def _findings_in(rows: list[Row]) -> Iterator[Row]:
    """A finding's rows come together, each with one of its first events or runs."""
    starts = [place for place, row in enumerate(rows) if row["place"] == 1]
    for start, end in zip(starts, [*starts[1:], len(rows)]):
        group, first = rows[start:end], rows[start]
        named = {**first, "event_ids": _ids(group, "event_id")}
        yield {
            **{name: first[name] for name in _FIELDS_OF_A_FINDING},
            "event_ids": _ids(group[:5], "event_id"),
            "dag_run_ids": _ids(group[:5], "dag_run_id"),
            "advice": paragraph(
                say("causes", first["cause"], named), say("remedies", first["remedy"], named)
            ),
        }


def _ids(rows: list[Row], column: str) -> list[int]:
    return list(dict.fromkeys(row[column] for row in rows if row[column] is not None))


def _find_run(survey: Survey, run: RunName) -> None:
    if isinstance(run, tuple):
        dag_id, run_id = map(require_text, ("dag_id", "run_id"), run)
        survey.values.update(dag_id=dag_id, run_id=run_id, decoded_run_id=unquote(run_id).replace("\0", ""))
    else:
        survey.values["dag_run_id"] = require_integer("dag_run_id", run)
    survey.learn("inspect/survey.tables", "inspect/run.find")


def _plan_link(survey: Survey, run: RunName) -> Row:
    values = survey.values
    _find_run(survey, run)
    survey.learn("inspect/run.rule", "inspect/run.partition")
    if values["needs_catchup"]:
        values["catchup"] = survey.settings_of(values["dag_id"]).catchup
    [arguments] = survey.ask("inspect/run.arguments")
    values.update(arguments)
    identity = {name: values[name] for name in ("dag_run_id", "dag_id", "run_id")}
    return {**identity, "rule": values["chosen_rule"], "arguments": arguments}
