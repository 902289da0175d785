"""Has each new run's events noted in the record of deliveries, which outlives the run."""

import logging

from airflow.models.dagrun import DagRun
from sqlalchemy.orm import Session

from airflow_asset_link.db.routines import RECORD
from airflow_asset_link.linking.health import Health
from airflow_asset_link.options import Options

log = logging.getLogger(__name__)


class Recorder:
    """Lasts as long as the scheduler. Runs are linked just the same where it cannot write."""

    def __init__(self, options: Options, health: Health) -> None:
        self._options = options
        self._health = health
        self._is_recording = True

    def note(self, session: Session, run: DagRun) -> None:
        if self._options.mode != "on":
            return
        session.flush()
        was_recording, self._is_recording = self._is_recording, self._write(session, run)
        if was_recording and not self._is_recording:
            log.warning("Deliveries are not being recorded; `airflow asset-link status` says what is missing")

    def _write(self, session: Session, run: DagRun) -> bool:
        if not self._health.has({RECORD}):
            return False
        arguments = {"dag_run_id": run.id, "lookback_seconds": self._options.lookback_seconds}
        routines = self._health.lookout.routines
        return bool(routines.call(session.connection(), RECORD, run.dag_id, arguments)["recorded"])
