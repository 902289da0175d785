"""sql/inspect/requeue.sql and replay.sql choose the events, and the routines of those names write their rows."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any

from sqlalchemy.exc import DBAPIError

from airflow_asset_link.api import selection
from airflow_asset_link.api.catalogue import (
    CATALOGUE,
    SENTENCES,
    AssetLinkError,
    first_few,
    paragraph,
    refusal,
    say,
)
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import Survey, surveying
from airflow_asset_link.db.routines import CallFailed


def requeue(dag_id: str | None = None, **options: Any) -> Row:
    """Hands events back to Airflow's scheduler, through its queue. Each Dag has a transaction of its own."""
    groups = ["requeue", *selection.GROUPS, "schedulers", "timeout"]
    with surveying(groups, {**options, "dag_id": dag_id}) as survey:
        values = survey.values
        if (
            (dag_id is not None or values["event_ids"] or values["uncertain"])
            if values["all"]
            else dag_id is None
        ):
            raise refusal("no_target")
        survey.learn("inspect/requeue.request", *CATALOGUE["survey"], "inspect/requeue.unknown_event")
        if values["again"]:
            survey.session.keep_cache_small()
        as_asked = Survey(survey.session, dict(values))
        selection.resolve_selection(survey)
        if values["again"]:
            dags = _plan_replay(survey)
        else:
            rows_by_dag = defaultdict(list)
            for row in survey.ask("inspect/requeue.outcomes"):
                rows_by_dag[row["dag_id"]].append(row)
            dags = [_describe(name, _groups_of(rows_by_dag[name])) for name in sorted(rows_by_dag)]

        for dag in dags:
            dag.update(_foresee(survey, dag))
        if not dags and (values["again"] or values["is_exact"]):
            return {"dry_run": values["dry_run"], "dags": dags, "explanation": _why_none(as_asked)}
        if not values["dry_run"] and (to_write := [dag for dag in dags if dag["requeued"]]):
            survey.session.end_reading()
            if values["again"]:
                survey.change("asset_link_replay", to_write[0]["dag_id"], to_write[0]["requeued"])
            else:
                _write_each(survey, to_write)
        return {"dry_run": values["dry_run"], "dags": dags}


def _groups_of(rows: list[Row]) -> dict[str, Row]:
    """By outcome."""
    groups: dict[str, Row] = {}
    for row in rows:
        groups.setdefault(row["outcome"], {"event_ids": [], "run_id": None})["event_ids"].append(
            row["event_id"]
        )
    return groups


def _plan_replay(survey: Survey) -> list[Row]:
    groups = {
        row["outcome"]: {**row, "event_ids": sorted(json.loads(row["event_ids"]))}
        for row in survey.ask("inspect/replay.outcomes")
    }
    return [_describe(survey.values["dag_id"], groups)] if groups else []


def _describe(dag_id: str, groups: dict[str, Row]) -> Row:
    def explain(reason: str, group: Row) -> str:
        instead = say("remarks", "clear_run" if group["run_id"] else None, group)
        return paragraph(say("refusals", reason, {**group, "dag_id": dag_id}), instead)

    return {
        "dag_id": dag_id,
        "requeued": groups.get("requeued", {}).get("event_ids", []),
        "already_queued": groups.get("already_queued", {}).get("event_ids", []),
        "undeliverable": [
            {"reason": reason, "explanation": explain(reason, group), "event_ids": group["event_ids"]}
            for reason in SENTENCES["refusals"]
            if (group := groups.get(reason))
        ],
    }


def _foresee(survey: Survey, dag: Row) -> Row:
    """What the requeue would come to. Only a dry run lists the events."""
    foreseen: Row = {"next_run": []} if survey.values["dry_run"] else {}
    if not dag["requeued"]:
        return foreseen
    of_dag = Survey(
        survey.session, {**survey.values, "dag_id": dag["dag_id"], "event_ids": json.dumps(dag["requeued"])}
    )
    of_dag.learn_outlook()
    [runs] = of_dag.ask("inspect/requeue.next_runs")
    if survey.values["dry_run"]:
        foreseen["next_run"] = [row["event_id"] for row in of_dag.stream("inspect/requeue.next_run")]
        if runs["runs"] > 1:
            foreseen["runs"] = runs["runs"]
    if runs["warning"]:
        foreseen["warning"] = say("remarks", runs["warning"], runs)
    return foreseen


def _why_none(survey: Survey) -> str:
    survey.learn_outlook()
    [found] = survey.ask("inspect/selection.why_none")
    return say("remarks", found["reason"], {**survey.values, "event_ids": json.loads(found["event_ids"])})


def _write_each(survey: Survey, dags: list[Row]) -> None:
    names = [dag["dag_id"] for dag in dags]
    for place, dag in enumerate(dags):
        try:
            dag["requeued"] = _write(survey, dag)
        except (DBAPIError, CallFailed, AssetLinkError) as error:
            if not survey.values["all"]:
                raise
            cause = error if isinstance(error, AssetLinkError) else survey.session.translate(error)
            progress = {**dag, "done": first_few(names[:place]) or "none", "left": first_few(names[place:])}
            message = f"{cause}. {say('remarks', 'requeue_stopped', progress)}"
            raise AssetLinkError(message, cause.code, names[:place]) from error


def _write(survey: Survey, dag: Row) -> list[int]:
    """Returns those that a row was written for. A scheduler or a producer may have seen to the rest meanwhile."""
    unconsumed = survey.values["unconsumed"]
    answer = survey.change("asset_link_requeue_events", dag["dag_id"], dag["requeued"], unconsumed=unconsumed)
    written = set(json.loads(answer["queued_ids"]))
    return [event_id for event_id in dag["requeued"] if event_id in written]
