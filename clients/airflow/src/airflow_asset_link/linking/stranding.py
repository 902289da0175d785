"""Says so when a step has left events with no run and no queue row, as Airflow's window does before 3.4."""

import json
import logging
from collections.abc import Mapping

from sqlalchemy.orm import Session

from airflow_asset_link.compat import metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.db.routines import MIGRATE, STRANDED, CallFailed
from airflow_asset_link.linking.health import Health

log = logging.getLogger(__name__)


class Stranding:
    """Asks once for a whole step, and after its commit, so that no failure here can undo a run."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._is_counting = True

    def report(self, session: Session, dag_by_run: Mapping[int, str]) -> None:
        if not dag_by_run:
            return
        routines = self._health.lookout.routines
        if STRANDED not in routines.installed:
            self._say_not_counted(f"there is no {STRANDED}; {MIGRATE}")
            return
        try:
            runs = {"first_run_id": min(dag_by_run), "last_run_id": max(dag_by_run)}
            stranded = json.loads(routines.call(session.connection(), STRANDED, None, runs)["stranded"])
        except Exception as error:  # noqa: BLE001 - the step is done, and must not be done again
            session.rollback()
            metrics.count("failures")
            self._say_not_counted(str(error) if isinstance(error, CallFailed) else describe(error))
            return
        self._is_counting = True
        for run_id, events in stranded:
            # Another scheduler's runs may lie between ours.
            if dag_id := dag_by_run.get(run_id):
                metrics.count("events_stranded", events, dag_id=dag_id)
                log.warning(
                    "Airflow's window stranded %d events of Dag %s: they have no run and no queue row until its "
                    "next trigger. `airflow-asset-link requeue --dag %s` delivers them, and "
                    "the default rule in mode = on prevents this",
                    events,
                    dag_id,
                    dag_id,
                )

    def _say_not_counted(self, why: str) -> None:
        if self._is_counting:
            log.warning("Stranded events are not being counted: %s", why)
        self._is_counting = False
