"""Keeps Dags that can get no run at the moment from taking the few places that a step has."""

from __future__ import annotations

import json
from itertools import islice

from airflow.models.dag import DagModel

from airflow_asset_link.db.routines import LOCKED_DAGS
from airflow_asset_link.linking.chores import Chores


class Stalls:
    """
    A Dag stalls when its link meets a lock, or finds no event although the Dag may still be queued.

    Lasts as long as the scheduler. A Dag that is left out keeps its queue rows, and so loses nothing.
    """

    def __init__(self) -> None:
        self._locked: set[str] = set()
        # In the order of their next turns.
        self._stalled: dict[str, None] = {}
        self._having_a_turn: list[str] = []
        self._turns_ended_in_a_wait = False

    def begin_step(self, chores: Chores) -> None:
        """
        Stalled Dags take turns at half the places, and one that does not stall again is forgotten.

        A wait undoes a whole step, so after one that they may have caused, the other Dags get a step to themselves.
        """
        places = 0 if self._turns_ended_in_a_wait else max(1, DagModel.NUM_DAGS_PER_DAGRUN_QUERY // 2)
        self._having_a_turn, self._turns_ended_in_a_wait = list(islice(self._stalled, places)), False
        for dag_id in self._having_a_turn:
            del self._stalled[dag_id]
        if self._locked:
            self._find_locked(chores)

    def note_no_run(self, dag_id: str) -> None:
        self._stalled[dag_id] = None

    def note_lock_wait(self, chores: Chores, dag_id: str | None) -> bool:
        """Returns whether the lock has been found, so that another try should not wait again."""
        self._find_locked(chores)
        suspects = [*self._having_a_turn, *([dag_id] if dag_id else [])]
        self._stalled.update(dict.fromkeys(each for each in suspects if each not in self._locked))
        self._turns_ended_in_a_wait = dag_id in self._having_a_turn
        return dag_id in self._locked

    def left_out(self) -> set[str]:
        return self._locked | self._stalled.keys()

    def _find_locked(self, chores: Chores) -> None:
        answer = chores.call(LOCKED_DAGS)
        self._locked = set(json.loads(answer["dag_ids"])) if answer else set()
