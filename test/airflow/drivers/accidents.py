"""Things that can befall the plugin in a scheduler. Each lasts until the stepper's next restart."""

from contextlib import contextmanager
from unittest.mock import patch

from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow_asset_link.compat import fingerprints, hooks
from airflow_asset_link.linking.linker import Linker
from clocks import clock_ahead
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


@contextmanager
def traced():
    """As a tracing tool wraps the session's methods."""

    def passing_through(method):
        return lambda *args, **named: method(*args, **named)

    wrappers = {name: passing_through(getattr(Session, name)) for name in ("execute", "scalars")}
    with patch.multiple(Session, **wrappers):
        yield


def unrecognised_queries():
    """Airflow's queries come by some way that the plugin cannot see."""
    return patch.object(hooks, "_subject_of", return_value=None)


def bypassed():
    """As another plugin might, the step calls the class's method and not the runner's."""
    step = SchedulerJobRunner._create_dagruns_for_dags

    def calls_the_class(runner, guard, session):
        create = SchedulerJobRunner._create_dag_runs_asset_triggered.__get__(runner)
        with patch.object(runner, "_create_dag_runs_asset_triggered", create):
            return step(runner, guard, session)

    return patch.object(SchedulerJobRunner, "_create_dagruns_for_dags", calls_the_class)


def knowing_only_3_3_0():
    known = {release: hashes for release, hashes in fingerprints.recorded().items() if release == (3, 3, 0)}
    return patch.object(fingerprints, "recorded", return_value=known)


def wrapped_first():
    """Another plugin has put a wrapper around the step that does not say what it takes."""
    step = SchedulerJobRunner._create_dagruns_for_dags
    return patch.object(SchedulerJobRunner, "_create_dagruns_for_dags", lambda *args: step(*args))


def clock_90_seconds_ahead():
    return clock_ahead(seconds=90)
