"""The operator's commands as functions. Each returns what its command prints with --json.

They take the command's options by the names in sql/catalogue/commands.json, and use Airflow's own
database unless they are given the `conn_id` of an Airflow connection, a `url` or a SQLAlchemy `engine`.
"""

from airflow_asset_link.api.catalogue import AssetLinkError
from airflow_asset_link.api.dags import explain_dag
from airflow_asset_link.api.dismissing import dismiss, dismissals
from airflow_asset_link.api.inspection import audit, events, explain, unlinked_events
from airflow_asset_link.api.installation import status
from airflow_asset_link.api.installing import migrate, sql, uninstall
from airflow_asset_link.api.requeuing import requeue

__all__ = [
    "AssetLinkError",
    "audit",
    "dismiss",
    "dismissals",
    "events",
    "explain",
    "explain_dag",
    "migrate",
    "requeue",
    "sql",
    "status",
    "uninstall",
    "unlinked_events",
]
