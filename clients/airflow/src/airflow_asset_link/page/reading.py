"""Asks the commands' queries on one thread, so that readers take neither threads nor connections from starting tasks."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from airflow._shared.secrets_masker import redact
from airflow.models.asset import AssetEvent
from airflow.utils.session import create_session
from sqlalchemy import select

from airflow_asset_link.api.catalogue import say
from airflow_asset_link.api.dags import explanation_by
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import surveying

Result = TypeVar("Result")

_SECONDS_FOR_A_STATEMENT = 5
_SECONDS_FOR_A_TURN = 10
# Those who reload one Dag's tab within so long share an answer.
_SECONDS_FRESH = 2
_LONGEST_PAYLOAD = 400


class Reader:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "asset_link_page")
        self._answers: dict[str, asyncio.Task[Row]] = {}

    async def in_turn(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Work that has not begun in time is dropped."""
        done = asyncio.get_running_loop().run_in_executor(self._thread, _with_a_rest, work, *arguments)
        return await asyncio.wait_for(done, _SECONDS_FOR_A_TURN)

    async def about(self, dag_id: str) -> Row:
        """The same for every user, and so not yet fit to show."""
        if dag_id not in self._answers:
            answer = self._answers[dag_id] = asyncio.create_task(self.in_turn(_read, dag_id))
            forget = asyncio.get_running_loop().call_later
            answer.add_done_callback(lambda _: forget(_SECONDS_FRESH, self._answers.pop, dag_id))
        return await asyncio.shield(self._answers[dag_id])

    async def details(self, event_ids: list[int]) -> dict[int, Row]:
        return await self.in_turn(_read_details, event_ids) if event_ids else {}


def _with_a_rest(work: Callable[..., Result], *arguments: object) -> Result:
    """The thread shares one interpreter lock with every request, so it rests for as long as it has computed."""
    began = time.thread_time()
    result = work(*arguments)
    time.sleep(time.thread_time() - began)
    return result


def _read(dag_id: str) -> Row:
    with surveying(["schedulers"], {}, dag_id=dag_id, timeout_seconds=_SECONDS_FOR_A_STATEMENT) as survey:
        explanation = explanation_by(survey, at_a_glance=True)
        [protection] = survey.ask("inspect/status.protection")
        return {
            **explanation,
            "facts": survey.values,
            "events": survey.ask("inspect/dag/fates.listing"),
            "warning": ""
            if protection["is_protected"]
            else say("protection", protection["verdict"], protection),
        }


def _read_details(event_ids: list[int]) -> dict[int, Row]:
    columns = AssetEvent.id, AssetEvent.extra, AssetEvent.source_run_id, AssetEvent.source_task_id
    with create_session(scoped=False) as session:
        rows = session.execute(select(*columns).where(AssetEvent.id.in_(event_ids)))
        return {row.id: {"payload": _payload(row.extra), "run_id": row[2], "task_id": row[3]} for row in rows}


def _payload(extra: Any) -> str:
    """With secrets masked, as Airflow's own API gives it."""
    text = json.dumps(redact(extra), ensure_ascii=False).encode(errors="backslashreplace").decode()
    return text if len(text) <= _LONGEST_PAYLOAD else f"{text[:_LONGEST_PAYLOAD]}…"
