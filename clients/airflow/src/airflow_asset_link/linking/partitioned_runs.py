"""Partitioned runs, on Airflow 3.2 and later."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from airflow.models import asset as models
from sqlalchemy.orm import Session

from airflow_asset_link.compat.hooks import listening, rewriting, wrapping
from airflow_asset_link.db.routines import PARTITION
from airflow_asset_link.linking.caps import PARTITIONED, Caps
from airflow_asset_link.linking.linker import Linker

CREATE = "_create_dagruns_for_partitioned_asset_dags"


def by_partition(runner: object, linker: Linker, caps: Caps) -> AbstractContextManager[None]:
    def create_and_link(create: Callable[[Session], Any], session: Session) -> Any:
        partition_of_run: dict[int, int] = {}

        def note_fired_partitions(*_: object) -> None:
            for changed in session.dirty:
                if isinstance(changed, models.AssetPartitionDagRun):
                    partition_of_run[changed.created_dag_run_id] = changed.id

        # From 3.3, Airflow reads a key-log row for each event, only to gather them into sets.
        key_log = models.PartitionedAssetKeyLog.asset_partition_dag_run_id
        with (
            linker.hiding_events(CREATE),
            rewriting(session, CREATE, key_log, lambda query: query if linker.shadow else query.distinct()),
            listening(session, "before_flush", note_fired_partitions),
            linker.noting_new_runs() as runs,
        ):
            dag_ids = create(session)
        with linker.linking(runs, PARTITION):
            for run in runs:
                linker.link(run, PARTITION, partition_run_id=partition_of_run[run.id])
                caps.note_whole_run(linker, run, PARTITIONED)
        return dag_ids

    return wrapping(runner, {CREATE: create_and_link})
