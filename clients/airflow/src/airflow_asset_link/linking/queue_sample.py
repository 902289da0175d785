"""
Airflow 3.4 queues a row for each event, and loads them all to learn which assets have news.

One unconsumed row for each Dag and asset tells it the same.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Any

from airflow.models.asset import AssetDagRunQueue as Queue
from sqlalchemy import bindparam, false
from sqlalchemy.orm import Session

from airflow_asset_link.compat.hooks import intercepting, rewriting
from airflow_asset_link.db.routines import QUEUE_GLANCE
from airflow_asset_link.linking.caps import Caps
from airflow_asset_link.linking.linker import Linker
from airflow_asset_link.linking.turns import Turns

_ROWS_AT_A_GLANCE = 1000
_EVERY_ROW = 2**31 - 1


class QueueSample:
    def __init__(self, linker: Linker, caps: Caps, turns: Turns) -> None:
        self._linker = linker
        self._caps = caps
        self._turns = turns
        self.event_ids: dict[str, set[int]] = {}
        self.lengths: Counter[str] = Counter()

    def for_readiness(self) -> AbstractContextManager[None]:
        """Takes the sample, and gives it to the query that reads every Dag's queue in each scheduler loop."""
        return intercepting(self._linker.session, "dags_needing_dagruns", Queue, self._answer)

    def _take(self) -> Any:
        """Any one asset starts a capped Dag, so the newest rows of its queue say enough."""
        linker = self._linker
        if linker.can_cap and self._turns.expects_backlogs() and not self._caps.is_time_for_a_whole_look():
            glance = json.loads(
                linker.calls.call(QUEUE_GLANCE, None, {"most_rows": _ROWS_AT_A_GLANCE})["sample"]
            )
            seen: Counter[str] = Counter()
            for dag_id, length, *_ in glance:
                seen[dag_id] += length
            if all(self._caps.ask(linker, dag_id) for dag_id in seen if seen[dag_id] >= _ROWS_AT_A_GLANCE):
                return glance
        return json.loads(linker.calls.call(QUEUE_GLANCE, None, {"most_rows": _EVERY_ROW})["sample"])

    def _answer(self, execute: Callable[[Any], Any], query: Any) -> Any:
        self.event_ids, self.lengths = defaultdict(set), Counter()
        consumed_by_row = {}
        for dag_id, length, newest, unconsumed in self._take():
            self.lengths[dag_id] += length
            consumed_by_row[dag_id, unconsumed or newest] = not unconsumed
            # The newest too, since Airflow goes by the highest row that it has locked.
            self.event_ids[dag_id] |= {newest, unconsumed or newest}
        if not consumed_by_row:
            return ()

        # Airflow's second column says whether the event is consumed, which the routine has worked out.
        narrowed = query.with_only_columns(Queue, false()).where(
            _among(Queue.asset_event_id, {id for _, id in consumed_by_row})
        )
        # The queue's key starts with the Dag.
        result = execute(narrowed.where(_among(Queue.target_dag_id, self.event_ids))).freeze()
        rows = {(row.target_dag_id, row.asset_event_id): row for row in result().scalars()}
        if any(row.dag_model.asset_expression is None for row in rows.values()):
            # Airflow must see each row of a Dag that has lost its asset schedule, in order to delete it.
            return execute(query)
        sampled: list[Any] = [
            (rows[key], consumed) for key, consumed in consumed_by_row.items() if key in rows
        ]
        return result.with_new_rows(sampled)()


def narrowing(
    session: Session, within: str, first_column: object, event_ids: Collection[int]
) -> AbstractContextManager[None]:
    """Keeps one of Airflow's queries on a Dag's queue to the rows of these events."""
    return rewriting(
        session, within, first_column, lambda query: query.where(_among(Queue.asset_event_id, event_ids))
    )


def _among(column: Any, values: Collection[Any]) -> Any:
    # Written in, since drivers limit the number of bound values.
    return column.in_(bindparam(None, sorted(values), literal_execute=True))
