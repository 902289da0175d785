"""Reads a run's events through Airflow's own model. Argument: dag_run.id."""

import json

from airflow.models.dagrun import DagRun
from airflow.utils.session import create_session
from harness import ARGUMENTS, answer

with create_session() as session:
    events = session.get(DagRun, int(ARGUMENTS[0])).consumed_asset_events
    sizes = {len(json.dumps(event.extra, separators=(",", ":"))) for event in events}
    answer({"ids": sorted(event.id for event in events), "payloadSizes": sorted(sizes)})
