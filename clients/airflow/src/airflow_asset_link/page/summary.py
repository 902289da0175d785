"""Reads all that is said of a Dag but its list of events. It is the same for every user, and so not yet fit to show."""

from __future__ import annotations

import asyncio

from airflow_asset_link.api.dags import explanation_by
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import Survey, surveying
from airflow_asset_link.db import routines
from airflow_asset_link.page.rights import Viewer
from airflow_asset_link.page.searching import sight_of
from airflow_asset_link.page.threads import SUMMARIES

_SECONDS_FOR_A_STATEMENT = 5
_SECONDS_FOR_A_WHOLE_COUNT = 30
# Those who look at one Dag within so long share an answer.
_SECONDS_FRESH = 2
_FOR_LINKING = {routines.UNCONSUMED, routines.QUEUE, *routines.FOR_THE_RECORD}

_shared: dict[str, asyncio.Task[Row]] = {}


async def at_a_glance(dag_id: str) -> Row:
    if not (reading := _shared.get(dag_id)):
        reading = _shared[dag_id] = asyncio.create_task(SUMMARIES.run(_glance, dag_id))
        later = asyncio.get_running_loop().call_later
        reading.add_done_callback(lambda done: later(_SECONDS_FRESH, _expire, dag_id, done))
    return await asyncio.shield(reading)


def forget(dag_id: str) -> None:
    """So that whoever has changed something sees it at once."""
    _shared.pop(dag_id, None)


def in_full(viewer: Viewer) -> Row:
    """With the explanation that `explain` gives, which names only events that the user may see."""
    with surveying(
        ["schedulers"], {}, dag_id=viewer.dag_id, timeout_seconds=_SECONDS_FOR_A_WHOLE_COUNT
    ) as survey:
        survey.values.update(sight_of(viewer, survey))
        return {**_read(survey, at_a_glance=False), "recent": []}


def of_the_plugin() -> Row:
    with surveying(["schedulers"], {}, timeout_seconds=_SECONDS_FOR_A_STATEMENT) as survey:
        survey.learn("inspect/survey.tables")
        return _state_of_plugin(survey)


def _expire(dag_id: str, reading: asyncio.Task[Row]) -> None:
    if _shared.get(dag_id) is reading:
        forget(dag_id)


def _glance(dag_id: str) -> Row:
    with surveying(["schedulers"], {}, dag_id=dag_id, timeout_seconds=_SECONDS_FOR_A_STATEMENT) as survey:
        return {
            **_read(survey, at_a_glance=True),
            "recent": survey.ask("inspect/dag/fates.listing"),
            "schedule": survey.ask("inspect/dag/tab.schedule")[0],
            "partitions": survey.ask("inspect/dag/tab.pending_partitions"),
            "plugin": _state_of_plugin(survey),
        }


def _read(survey: Survey, *, at_a_glance: bool) -> Row:
    survey.session.keep_cache_small()
    return {
        "explanation": explanation_by(survey, at_a_glance=at_a_glance),
        "counts": survey.ask("inspect/dag/tab.counts"),
        "facts": survey.values,
    }


def _state_of_plugin(survey: Survey) -> Row:
    installed = routines.Routines.find(survey.session.connection, survey.values["schema_name"]).installed
    [state] = survey.ask("inspect/status.plugin", has_routines=installed >= _FOR_LINKING)
    return {**state, "routines": installed}
