"""sql/inspect/dismiss.sql chooses the events, and the routine asset_link_dismiss writes their rows."""

from __future__ import annotations

from typing import Any

from airflow_asset_link.api import selection
from airflow_asset_link.api.catalogue import CATALOGUE, options_in, refusal
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import surveying


def dismiss(dag_id: str, **options: Any) -> Row:
    """Withdraws events from a Dag. They then start no run, reach none, and are no finding."""
    with surveying(
        ["dismiss", *selection.GROUPS, "schedulers", "timeout"], {**options, "dag_id": str(dag_id)}
    ) as survey:
        session, values = survey.session, survey.values
        note, undo = values["note"], values["undo"]
        if not any(map(values.get, options_in(selection.GROUPS))) or (undo and note is not None):
            raise refusal("no_dismissal_target")
        survey.learn(*CATALOGUE["survey"], "inspect/dismiss.request", "inspect/requeue.unknown_event")
        survey.learn_catchup_dags()
        selection.resolve_selection(survey)
        chosen = survey.ask("inspect/dismiss.chosen")
        event_ids = [row["event_id"] for row in chosen]

        if not values["dry_run"]:
            session.end_reading()
            survey.change("asset_link_dismiss", dag_id, event_ids, note=note, undo=undo)
    in_failed_run = [row["event_id"] for row in chosen if row["is_in_failed_run"]]
    return {
        "dag_id": dag_id,
        "undo": undo,
        "event_ids": event_ids,
        "still_delivered": [row["event_id"] for row in chosen if row["is_still_due"]],
        **({"in_failed_run": in_failed_run} if in_failed_run else {}),
        **({"dry_run": True} if values["dry_run"] else {}),
    }


def dismissals(dag_id: str, **options: Any) -> Row:
    """What is dismissed for a Dag, with an entry for each call of `dismiss`."""
    found: list[Row] = []
    with surveying(["timeout"], options, dag_id=str(dag_id)) as survey:
        survey.learn("inspect/survey.tables", "inspect/survey.dag", "inspect/dismiss.request")
        for row in survey.ask("inspect/dismiss.listing"):
            if row["place"] == 1:
                found.append({"dismissed_at": row["dismissed_at"], "note": row["note"], "event_ids": []})
            found[-1]["event_ids"].append(row["event_id"])
    return {"dag_id": dag_id, "dismissals": found}
