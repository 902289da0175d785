"""What one user may see and do with one Dag. Airflow's auth manager decides, asked as Airflow's own routes ask it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from typing import Any

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.base_auth_manager import BaseAuthManager
from airflow.api_fastapi.auth.managers.models.resource_details import AssetDetails, DagAccessEntity
from airflow.api_fastapi.core_api import security
from airflow.api_fastapi.core_api.routes.public.assets import assets_router
from airflow.configuration import conf
from airflow.models.dag import DagModel
from airflow.utils.session import create_session
from fastapi import HTTPException, Request
from sqlalchemy import select

from airflow_asset_link.api.sessions import Row

Right = Sequence[Callable[[Request, Any], None]]

# The right to withdraw differs by release, so it is taken from the route that needs it.
[_DELETING_QUEUED_EVENTS] = [
    route for route in assets_router.routes if route.name == "delete_dag_asset_queued_events"
]

TO_READ: Right = [security.requires_access_dag("GET"), security.requires_access_asset("GET")]
TO_READ_TASKS: Right = [
    security.requires_access_dag("GET", entity)
    for entity in (DagAccessEntity.RUN, DagAccessEntity.TASK_INSTANCE)
]
TO_DELIVER: Right = [security.requires_access_dag("POST", DagAccessEntity.RUN)]
[_ON_ASSETS, _ON_THE_DAG] = [
    each.dependency
    for each in _DELETING_QUEUED_EVENTS.dependencies
    if each.dependency.__module__ == security.__name__
]
TO_WITHDRAW: Right = [_ON_ASSETS, _ON_THE_DAG]
# It may put events back in the queue.
TO_UNDO: Right = [*TO_WITHDRAW, *TO_DELIVER]

# Whether Airflow's own list of events hides them by their producer, and by their asset.
HIDES_BY_PRODUCER = hasattr(security, "PermittedAssetEventFilter")
HIDES_BY_ASSET = hasattr(BaseAuthManager, "filter_authorized_assets")

_ASSETS_IN_A_CHECK = 50
_CHECKS_AT_ONCE = 20


@dataclass
class Viewer:
    user: Any
    dag_id: str
    _readable_dags: set[str] | None = None

    def admitted(self) -> Viewer:
        self.require(TO_READ)
        with create_session(scoped=False) as session:
            found = session.scalar(select(DagModel.dag_id).where(DagModel.dag_id == self.dag_id))
        if found == self.dag_id:
            return self
        # A missing Dag has no team, so it passes a check that another team's Dag fails.
        has_teams = conf.getboolean("core", "multi_team", fallback=False)
        raise HTTPException(403, "Forbidden") if has_teams else HTTPException(404, "No Dag has this id.")

    def require(self, right: Right) -> None:
        request = Request({"type": "http", "path_params": {"dag_id": self.dag_id}, "query_string": b""})
        for check in right:
            check(request, self.user)

    def has(self, right: Right) -> bool:
        try:
            self.require(right)
        except HTTPException:
            return False
        return True

    @property
    def readable_dags(self) -> set[str]:
        # Before Python 3.12, cached_property would make all users wait for one slow answer.
        if self._readable_dags is None:
            self._readable_dags = set(get_auth_manager().get_authorized_dag_ids(user=self.user))
        return self._readable_dags

    def hidden_among(self, assets: Iterable[Row]) -> set[int]:
        """A remote auth manager takes its time, and may have no batched check, so many assets are shared out."""
        details = list({row["asset_id"]: _details_of(row) for row in assets if row["name"]}.values())
        batches = [details[at : at + _ASSETS_IN_A_CHECK] for at in range(0, len(details), _ASSETS_IN_A_CHECK)]
        with ThreadPoolExecutor(_CHECKS_AT_ONCE) as threads:
            each_batch = threads.map if len(batches) > 1 else map
            readable = set().union(*each_batch(self._readable_among, batches))
        return {int(each.id) for each in details if each.id not in readable}

    def _readable_among(self, assets: list[AssetDetails]) -> set[str]:
        manager, user = get_auth_manager(), self.user
        if HIDES_BY_ASSET:
            return set(manager.filter_authorized_assets(assets=assets, user=user))
        return {
            each.id for each in assets if manager.is_authorized_asset(method="GET", details=each, user=user)
        }


def _details_of(asset: Row) -> AssetDetails:
    known = {"id": str(asset["asset_id"]), "name": asset["name"], "uri": asset["uri"]}
    return AssetDetails(**{field.name: known.get(field.name) for field in fields(AssetDetails)})
