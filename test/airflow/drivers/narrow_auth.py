"""The simple auth manager has no rights by Dag or asset. This gives its user `narrow` some, and is slow for `remote`."""

import time

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager
from airflow.models.asset import AssetModel
from airflow.utils.session import create_session


class NarrowAuthManager(SimpleAuthManager):
    def is_authorized_dag(self, *, user, details=None, **rest) -> bool:
        if user.username == "narrow" and details and details.id not in (None, "load_orders", "daily_report"):
            return False
        return super().is_authorized_dag(user=user, details=details, **rest)

    def is_authorized_asset(self, *, user, details=None, **rest) -> bool:
        if user.username == "remote":
            time.sleep(0.015)
        if user.username == "narrow" and details and details.id:
            with create_session(scoped=False) as session:
                return session.get(AssetModel, int(details.id)).name != "refunds"
        return super().is_authorized_asset(user=user, details=details, **rest)

    def filter_authorized_dag_ids(self, *, dag_ids, user, **rest) -> set[str]:
        allowed = super().filter_authorized_dag_ids(dag_ids=dag_ids, user=user, **rest)
        return allowed & {"load_orders", "daily_report"} if user.username == "narrow" else allowed
