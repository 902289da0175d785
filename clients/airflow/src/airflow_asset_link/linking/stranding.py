"""Says so when a step has left events with no run and no queue row, as Airflow's window does before 3.4."""

import json
import logging
from collections.abc import Mapping

from airflow_asset_link.compat import metrics
from airflow_asset_link.db.routines import STRANDED
from airflow_asset_link.linking.chores import Chores

log = logging.getLogger(__name__)


def report(chores: Chores, dag_by_run: Mapping[int, str]) -> None:
    """Asks once for a whole step, and after its commit, so that no failure here can undo a run."""
    if not dag_by_run:
        return
    answer = chores.call(STRANDED, first_run_id=min(dag_by_run), last_run_id=max(dag_by_run))
    for run_id, events in json.loads(answer["stranded"]) if answer else ():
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
