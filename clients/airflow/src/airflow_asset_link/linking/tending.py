"""Calls asset_link_tend between steps. It finds the events that a race left behind, and gives back their queue rows."""

from __future__ import annotations

import time
from typing import Any

from airflow.models.asset import association_table
from sqlalchemy import func, select

from airflow_asset_link.db.routines import RECORD, TEND
from airflow_asset_link.linking.calls import Calls
from airflow_asset_link.linking.chores import LONGEST_ROUND_SECONDS, Chores
from airflow_asset_link.options import Options

_SECONDS_BETWEEN_ROUNDS = 5
# Recording reads each link several times. The runs that are left wait for the next step.
_LINKS_RECORDED_IN_A_ROUND = 2000


class Tending:
    def __init__(self, options: Options) -> None:
        self._seconds = min(_SECONDS_BETWEEN_ROUNDS, options.recheck_seconds)
        self._lookback = {"lookback_seconds": options.lookback_seconds}
        self._next_round = time.monotonic()
        self._noted_rule: str | None = None

    def round_if_due(self, chores: Chores, rule: str) -> None:
        def tend_and_record(calls: Calls) -> dict[str, Any]:
            answer = calls.call(TEND, None, {"rule": rule, **self._lookback})
            if run := answer["run_to_record"]:
                calls.call(RECORD, None, {"dag_run_id": run, **self._lookback})
                answer["links"] = calls.session.scalar(
                    select(func.count()).where(association_table.c.dag_run_id == run)
                )
            return answer

        began, links = time.monotonic(), 0
        if began < self._next_round and rule == self._noted_rule:
            return
        while time.monotonic() < began + LONGEST_ROUND_SECONDS and links < _LINKS_RECORDED_IN_A_ROUND:
            answer = chores.call(TEND, rule=rule, **self._lookback)
            # Apart, so that a run which cannot be recorded does not undo what was done for other Dags.
            if answer and answer["run_to_record"]:
                answer = chores.do(RECORD, tend_and_record)
            if not answer:
                return
            links += answer.get("links", 0)
            if not answer["more"]:
                self._next_round, self._noted_rule = time.monotonic() + self._seconds, rule
                return
