"""sql/inspect/requeue.sql chooses the events, and the routine asset_link_requeue writes their rows."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any

from sqlalchemy.exc import DBAPIError

from airflow_asset_link.api.catalogue import CATALOGUE, SENTENCES, AssetLinkError, first_few, refusal, say
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import Survey, surveying
from airflow_asset_link.db.routines import CallFailed


def requeue(dag_id: str | None = None, **options: Any) -> Row:
    """Hands lost events back to Airflow's scheduler, through its queue. Each Dag has a transaction of its own."""
    with surveying(["requeue", "schedulers", "timeout"], {**options, "dag_id": dag_id}) as survey:
        values = survey.values
        if (
            (dag_id is not None or values["event_ids"] or values["uncertain"])
            if values["all"]
            else dag_id is None
        ):
            raise refusal("no_target")
        survey.learn(*CATALOGUE["survey"], "inspect/requeue.unknown_event")
        rows_by_dag = defaultdict(list)
        for row in survey.ask("inspect/requeue.outcomes"):
            rows_by_dag[row["dag_id"]].append(row)
        dags = [_describe(name, rows_by_dag[name]) for name in sorted(rows_by_dag)]

        if values["dry_run"]:
            for dag in dags:
                dag["next_run"] = _next_run(survey, dag)
        else:
            survey.session.end_reading()
            _write_each(survey, [dag for dag in dags if dag["requeued"]], rows_by_dag)
        return {"dry_run": values["dry_run"], "dags": dags}


def _describe(dag_id: str, rows: list[Row]) -> Row:
    ids = defaultdict(list)
    for row in rows:
        ids[row["outcome"]].append(row["event_id"])
    return {
        "dag_id": dag_id,
        "requeued": ids["requeued"],
        "already_queued": ids["already_queued"],
        "undeliverable": [
            {"reason": reason, "explanation": say("refusals", reason), "event_ids": ids[reason]}
            for reason in SENTENCES["refusals"]
            if ids[reason]
        ],
    }


def _next_run(survey: Survey, dag: Row) -> list[int]:
    if not dag["requeued"]:
        return []
    dag_id, event_ids = dag["dag_id"], json.dumps(dag["requeued"])
    rows = survey.ask(
        "inspect/requeue.next_run", dag_id=dag_id, event_ids=event_ids, catchup=survey.catchup_of(dag_id)
    )
    return [row["event_id"] for row in rows]


def _write_each(survey: Survey, dags: list[Row], rows_by_dag: dict[str, list[Row]]) -> None:
    names = [dag["dag_id"] for dag in dags]
    for place, dag in enumerate(dags):
        try:
            dag["requeued"] = _write(survey, dag["dag_id"], rows_by_dag[dag["dag_id"]])
        except (DBAPIError, CallFailed, AssetLinkError) as error:
            if not survey.values["all"]:
                raise
            cause = error if isinstance(error, AssetLinkError) else survey.session.translate(error)
            progress = {**dag, "done": first_few(names[:place]) or "none", "left": first_few(names[place:])}
            message = f"{cause}. {say('remarks', 'requeue_stopped', progress)}"
            raise AssetLinkError(message, cause.code, names[:place]) from error


def _write(survey: Survey, dag_id: str, rows: list[Row]) -> list[int]:
    """Returns those that a row was written for. A scheduler or a producer may have seen to the rest meanwhile."""
    session, values = survey.session, survey.values
    schedulers = {"unconsumed": values["unconsumed"], "lookback_seconds": values["lookback"]}
    covering = {row["event_id"]: row["covering_event_id"] for row in rows if row["outcome"] == "requeued"}

    def queue(event_id: int) -> bool:
        arguments = {"dag_id": dag_id, "event_id": event_id, **schedulers}
        return bool(session.call(values["schema_name"], "asset_link_requeue", arguments)["queued"])

    written = session.write(lambda: set(filter(queue, dict.fromkeys(covering.values()))))
    return [event_id for event_id in covering if covering[event_id] in written]
