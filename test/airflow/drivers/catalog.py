"""What Airflow's parser stored for dags/consumers.py."""

from __future__ import annotations

from dataclasses import dataclass

from airflow.models.serialized_dag import SerializedDagModel
from harness import RELEASE, TABLES
from sqlalchemy import select


@dataclass
class Consumer:
    dag_id: str
    catchup: bool
    partitioned: bool
    gated: bool
    assets: list[int]
    aliases: list[int]
    assets_by_name: list[int]
    assets_by_uri: list[int]
    # From 3.3 the scheduler discards a pending partition that lacks its Dag's fingerprint.
    rollup_fingerprint: dict | None


@dataclass
class Catalog:
    """Lists are in name order, so a seed gives the same state whatever ids the parser chose."""

    assets: list[int]
    aliases: list[int]
    consumers: dict[str, Consumer]


def read_catalog(session):
    def rows(table):
        return session.execute(select(TABLES[table])).all()

    assets = sorted(rows("asset"), key=lambda asset: asset.name)
    aliases = sorted(rows("asset_alias"), key=lambda alias: alias.name)

    def read_consumer(dag_id):
        def referenced(kind, column, targets, key):
            references = rows(f"dag_schedule_{kind}_reference")
            wanted = {getattr(row, column) for row in references if row.dag_id == dag_id}
            return [target.id for target in targets if getattr(target, key) in wanted]

        dag = SerializedDagModel.get(dag_id, session=session).dag
        return Consumer(
            dag_id=dag_id,
            catchup=bool(dag.catchup),
            partitioned=getattr(dag.timetable, "partitioned", False),
            gated=getattr(dag.timetable, "asset_gated", False),
            assets=referenced("asset", "asset_id", assets, "id"),
            aliases=referenced("asset_alias", "alias_id", aliases, "id"),
            assets_by_name=referenced("asset_name", "name", assets, "name"),
            assets_by_uri=referenced("asset_uri", "uri", assets, "uri"),
            rollup_fingerprint=_rollup_fingerprint(dag.timetable),
        )

    dag_ids = sorted(dag.dag_id for dag in rows("dag") if dag.dag_id != "producer")
    return Catalog(
        assets=[asset.id for asset in assets],
        aliases=[alias.id for alias in aliases],
        consumers={dag_id: read_consumer(dag_id) for dag_id in dag_ids},
    )


def _rollup_fingerprint(timetable):
    if RELEASE < (3, 3):
        return None
    from airflow.timetables.base import compute_rollup_fingerprint

    return compute_rollup_fingerprint(timetable)
