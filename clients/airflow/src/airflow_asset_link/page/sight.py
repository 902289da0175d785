"""What of an answer one user may see. Airflow's auth manager decides."""

from __future__ import annotations

from dataclasses import fields

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import AssetDetails, DagAccessEntity
from airflow.api_fastapi.core_api import security
from fastapi import HTTPException, Request

from airflow_asset_link.api.sessions import Row

# The causes whose sentence names another Dag, and the fact that holds its id.
_NAMING = {
    "producer_off": "idle_producer",
    "producer_stopped": "stopped_dag",
    "producer_silent": "stopped_dag",
    "partitions_crowded_out": "crowding_dag",
}


def visible_to(user: object, found: Row) -> Row:
    manager = get_auth_manager()
    # Any sentence may name any of the assets, so it is all of them or nothing.
    for asset in {row["asset_id"]: row for row in found["assets"] + found["events"] if row["name"]}.values():
        known = {"id": str(asset["asset_id"]), "name": asset["name"], "uri": asset["uri"]}
        details = AssetDetails(**{field.name: known.get(field.name) for field in fields(AssetDetails)})
        if not manager.is_authorized_asset(method="GET", details=details, user=user):
            raise HTTPException(403, "Forbidden")

    dags = {None, *manager.get_authorized_dag_ids(user=user)}
    hidden = {cause for cause, fact in _NAMING.items() if found["facts"].get(fact) not in dags}
    if found["facts"].get("stopped_dag") and not _may_read_tasks(user, found["facts"]["stopped_dag"]):
        hidden.update(["producer_stopped", "producer_silent"])
    visible = {
        **found,
        "blocks": {
            block: "Another Dag, which you may not read, is the cause." if block in hidden else why
            for block, why in zip(found["blocked_by"], found["explanations"])
        },
        "possible": [each for each in found["possible"] if each["cause"] not in hidden],
    }
    # Later releases show an event only to those who may read the Dag that emitted it.
    events = [event for event in found["events"] if event["source_dag_id"] in dags]
    if hasattr(security, "PermittedAssetEventFilter") and len(events) < len(found["events"]):
        visible.update(events=events, assets=[_counting_only(events, asset) for asset in found["assets"]])
    return visible


def _may_read_tasks(user: object, dag_id: str) -> bool:
    """As Airflow's own routes ask it, for the Dag's runs and for their tasks."""
    request = Request({"type": "http", "path_params": {"dag_id": dag_id}, "query_string": b""})
    try:
        for entity in (DagAccessEntity.RUN, DagAccessEntity.TASK_INSTANCE):
            security.requires_access_dag("GET", entity)(request, user)
    except HTTPException:
        return False
    return True


def _counting_only(events: list[Row], asset: Row) -> Row:
    own = [event for event in events if event["asset_id"] == asset["asset_id"]]
    waiting = [event["timestamp"] for event in own if event["fate"] == "waiting"]
    last = max((event["timestamp"] for event in own), default=None)
    return {
        **asset,
        "waiting": len(waiting),
        "waiting_since": min(waiting, default=None),
        "last_event_at": last,
    }
