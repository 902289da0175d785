"""Which of the hooks a release and an engine need."""

from typing import Any

from airflow import settings
from airflow.assets.manager import AssetManager
from airflow.models.taskinstance import TaskInstance

from airflow_asset_link.compat.feature import ALIAS_HISTORY_STAYS_UNLOADED, EACH_EVENT_IS_QUEUED, Release
from airflow_asset_link.compat.hooks import around, wrap
from airflow_asset_link.options import Options
from airflow_asset_link.producing import QUEUE_WRITERS, alias_history, collisions, lock_order

_REGISTER_ONE = "register_asset_change"
_REGISTER_A_TASKS = "register_asset_changes_in_db"


def attach(app: Any, options: Options, release: Release) -> Any:
    if options.mode != "on":
        return app
    if release < ALIAS_HISTORY_STAYS_UNLOADED:
        around(AssetManager, _REGISTER_ONE, alias_history.left_unloaded)
    # From 3.4 each event has queue rows of its own, so no two producers want the same.
    if release < EACH_EVENT_IS_QUEUED and (writers := QUEUE_WRITERS.get(settings.engine.dialect.name)):
        [writer] = (name for name in writers.split() if hasattr(AssetManager, name))
        wrap(AssetManager, writer, lock_order.queue_in_order)
        wrap(TaskInstance, _REGISTER_A_TASKS, lock_order.queue_at_the_end)
    # Last, so that each try takes in the queue rows.
    wrap(TaskInstance, _REGISTER_A_TASKS, collisions.register_again)
    return app
