"""Runs `requeue` or `dismiss` for one user, and writes what it changes into Airflow's audit log."""

from __future__ import annotations

import json
from collections.abc import Callable
from datetime import datetime, timezone

from airflow.api_fastapi.core_api.datamodels.assets import AssetEventResponse
from airflow.models.dag import DagModel
from airflow.models.log import Log
from sqlalchemy import insert
from sqlalchemy.engine import Connection

from airflow_asset_link.api.catalogue import as_ranges
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import OnBehalfOf
from airflow_asset_link.page.inputs import Change
from airflow_asset_link.page.rights import Viewer
from airflow_asset_link.page.searching import sight_for

# Characters. On MySQL an entry holds 65,535 bytes.
_LONGEST_LIST_OF_IDS = 20_000


def run_for(viewer: Viewer, command: Callable[..., Row], change: Change) -> Row:
    asked = change.model_dump(exclude_defaults=True)
    name = viewer.user.get_name()
    entry = {
        "event": f"asset_link_{command.__name__}",
        "dag_id": viewer.dag_id,
        "owner": name,
        "owner_display_name": name,
        **({"team_name": DagModel.get_team_name(viewer.dag_id)} if "team_name" in Log.__table__.c else {}),
    }

    def log_change(connection: Connection, event_ids: list[int]) -> None:
        ids = as_ranges(set(event_ids))
        if len(ids) > _LONGEST_LIST_OF_IDS:
            ids = f"{ids[:_LONGEST_LIST_OF_IDS].rpartition(',')[0]},..."
        extra = AssetEventResponse.redact_extra({**asked, "events": len(event_ids), "event_ids": ids})
        now = datetime.now(timezone.utc)
        connection.execute(insert(Log.__table__).values(**entry, dttm=now, extra=json.dumps(extra)))

    return command(viewer.dag_id, **asked, on_behalf_of=OnBehalfOf(sight_for(viewer, change), log_change))
