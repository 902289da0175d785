"""Cuts a Dag's summary down to what one user may see."""

from __future__ import annotations

from collections import defaultdict

from fastapi import HTTPException

from airflow_asset_link.api.sessions import Row
from airflow_asset_link.page.rights import HIDES_BY_PRODUCER, TO_READ_TASKS, Viewer

# The causes whose sentence names another Dag, and the fact that holds its id.
_NAMING = {
    "producer_off": "idle_producer",
    "producer_stopped": "stopped_dag",
    "producer_silent": "stopped_dag",
    "partitions_crowded_out": "crowding_dag",
}
_UNNAMED = "Another Dag, which you may not read, is the cause."


def visible_to(viewer: Viewer, summary: Row) -> Row:
    explanation = summary["explanation"]
    hidden_assets = viewer.hidden_among(explanation["assets"] + summary["counts"])
    # Any sentence may name any of the schedule's assets, so it is all of them or nothing.
    if any(asset["asset_id"] in hidden_assets for asset in explanation["assets"]):
        raise HTTPException(403, "Forbidden")

    def is_visible(events: Row) -> bool:
        producer = events["source_dag_id"]
        is_of_a_hidden_dag = (
            HIDES_BY_PRODUCER and producer is not None and producer not in viewer.readable_dags
        )
        return not is_of_a_hidden_dag and events["asset_id"] not in hidden_assets

    counts = list(filter(is_visible, summary["counts"]))
    partly_hidden = {each["asset_id"] for each in summary["counts"] if not is_visible(each)}
    counts_by_asset = defaultdict(list)
    for each in counts:
        counts_by_asset[each["asset_id"]].append(each)
    causes = _hidden_causes(viewer, summary["facts"])
    return {
        **summary,
        "counts": counts,
        "recent": list(filter(is_visible, summary["recent"])),
        "has_hidden_events": bool(partly_hidden),
        "explanation": {
            **explanation,
            "explanations": [
                _UNNAMED if block in causes else why
                for block, why in zip(explanation["blocked_by"], explanation["explanations"])
            ],
            "possible": [each for each in explanation["possible"] if each["cause"] not in causes],
            "assets": [
                _counting_only(counts_by_asset[each["asset_id"]], each)
                if each["asset_id"] in partly_hidden
                else each
                for each in explanation["assets"]
            ],
        },
    }


def _hidden_causes(viewer: Viewer, facts: Row) -> set[str]:
    named = {cause: dag_id for cause, fact in _NAMING.items() if (dag_id := facts.get(fact))}
    hidden = {cause for cause, dag_id in named.items() if dag_id not in viewer.readable_dags}
    if facts.get("stopped_dag") and not Viewer(viewer.user, facts["stopped_dag"]).has(TO_READ_TASKS):
        hidden.update(["producer_stopped", "producer_silent"])
    return hidden


def _counting_only(counts: list[Row], asset: Row) -> Row:
    waiting = [each for each in counts if each["fate"] == "waiting"]
    return {
        **asset,
        "waiting": sum(each["count"] for each in waiting),
        "waiting_since": min((each["earliest"] for each in waiting), default=None),
        "last_event_at": max((each["latest"] for each in counts), default=None),
        "has_hidden_events": True,
    }
