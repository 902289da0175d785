"""
Leaves a burst as one task would. Arguments: the file for the result, the asset and the number of events.

Airflow's asset manager takes minutes over so many, so it emits the first two. The rest copy what the second left.
"""

import sys
from datetime import timedelta
from pathlib import Path

from airflow.assets.manager import asset_manager
from airflow.models.asset import AssetDagRunQueue, AssetEvent, AssetModel
from airflow.utils.session import create_session
from sqlalchemy import literal, select

result, name, count = sys.argv[1:]
events, queue = AssetEvent.__table__, AssetDagRunQueue.__table__
with create_session() as session:
    asset = session.scalars(select(AssetModel).where(AssetModel.name == name)).one()
    rows_after = []
    for _ in range(2):
        second = asset_manager.register_asset_change(asset=asset, extra={"p": "x" * 504}, session=session)
        session.flush()
        rows_after.append(set(session.execute(select(queue))))
    first_rows, all_rows = rows_after
    assert first_rows <= all_rows, "the second event has changed a queue row"

    like_the_second = events.insert().values(asset_id=asset.id, extra=second.extra)
    times = [second.timestamp + timedelta(microseconds=5 * n) for n in range(1, int(count) - 1)]
    for start in range(0, len(times), 10_000):
        session.execute(like_the_second, [{"timestamp": each} for each in times[start : start + 10_000]])
    for row in all_rows - first_rows:
        later = select(literal(row.target_dag_id), events.c.asset_id, events.c.timestamp, events.c.id)
        columns = ["target_dag_id", "asset_id", "created_at", "asset_event_id"]
        session.execute(queue.insert().from_select(columns, later.where(events.c.id > second.id)))
Path(result).write_text("null")
