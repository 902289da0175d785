"""Things that can befall the plugin in a scheduler. Each lasts until the stepper's next restart."""

from unittest.mock import patch

from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow_asset_link import fingerprints
from airflow_asset_link.linker import Linker
from sqlalchemy.orm import Session


def own_bug():
    return patch.object(Linker, "link", side_effect=KeyError("a bug"))


def changed_signature():
    """As a release might that `assume_release` has been wrongly applied to."""
    step = SchedulerJobRunner._create_dagruns_for_dags
    create = SchedulerJobRunner._create_dag_runs_asset_triggered

    def calls_by_position(runner, guard, session):
        hooked = runner._create_dag_runs_asset_triggered
        with patch.object(runner, "_create_dag_runs_asset_triggered", lambda **named: hooked(named)):
            return step(runner, guard, session)

    return patch.multiple(
        SchedulerJobRunner,
        _create_dagruns_for_dags=calls_by_position,
        _create_dag_runs_asset_triggered=lambda runner, named: create(runner, **named),
    )


def query_in_disguise():
    """Airflow's query for events comes by a way that the plugin does not recognise."""
    scalars = Session.scalars
    return patch.object(Session, "scalars", lambda *args, **named: scalars(*args, **named))


def knowing_only_3_3_0():
    return patch.object(fingerprints, "recorded", return_value={"3.3.0": fingerprints.recorded()["3.3.0"]})
