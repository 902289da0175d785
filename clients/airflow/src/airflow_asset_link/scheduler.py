"""Decides at start-up whether the plugin takes part in this scheduler, and attaches it."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import airflow
from airflow.models.asset import AssetDagRunQueue
from airflow.utils.session import create_session

from airflow_asset_link import callbacks, options, run_creation
from airflow_asset_link.options import Options
from airflow_asset_link.release import Release

log = logging.getLogger(__name__)

STEP = "_create_dagruns_for_dags"


def attach(runner_class: Any) -> None:
    """Wraps methods of SchedulerJobRunner, or says why not."""
    if hasattr(runner_class, "_asset_link"):
        return
    runner_class._asset_link = True
    if options.is_off():
        log.info("Off, as [asset_link] mode asks; Airflow links events itself")
        _idle(runner_class, hold=False)
        return
    try:
        _take_part(runner_class)
    except Exception as reason:
        if options.is_required():
            # Airflow catches every Exception of a listener.
            raise SystemExit(f"Not starting, since [asset_link] required is set: {reason}") from reason
        hold = options.rules_out_the_window() and not hasattr(AssetDagRunQueue, "asset_event_id")
        if hold:
            log.error("Events stay queued and trigger no run, as [asset_link] rule is not stock: %s", reason)
        else:
            log.warning("Standing aside, so Airflow links events itself: %s", reason)
        _idle(runner_class, hold=hold)


def _take_part(runner_class: Any) -> None:
    chosen = Options.read()
    release = Release.parse(chosen.assume_release or airflow.__version__)
    if missing := [name for name in release.wrapped_methods if not hasattr(runner_class, name)]:
        raise ValueError(f"this scheduler has no {', '.join(missing)}")
    if not _has_step(runner_class):
        raise ValueError(f"this scheduler's {STEP} takes no session")

    creation = run_creation.RunCreation(chosen, release)
    if chosen.required:
        with create_session(scoped=False) as session:
            creation.health.require_routines(session)
    _wrap_step(runner_class, creation.step)
    callbacks.attach(runner_class, release, lambda: chosen.mode == "on" and creation.health.can_use_any())
    log.info("Attached to Airflow %s in mode %s", airflow.__version__, chosen.mode)
    if chosen.rule == "unconsumed" and release.queues_each_event:
        log.info("[asset_link] rule has no effect here: from 3.4, Airflow's own rule loses no events")


def _idle(runner_class: type, *, hold: bool) -> None:
    """Even then the step is wrapped, so that monitoring hears of it in every loop."""
    if _has_step(runner_class):
        _wrap_step(runner_class, partial(run_creation.idle_step, hold=hold))


def _has_step(runner_class: type) -> bool:
    return (
        hasattr(runner_class, STEP) and "session" in inspect.signature(getattr(runner_class, STEP)).parameters
    )


def _wrap_step(runner_class: type, step: Callable[..., Any]) -> None:
    """`step` gets Airflow's own, with its arguments bound whatever they are, and the runner and session."""
    original = getattr(runner_class, STEP)
    signature = inspect.signature(original)

    @wraps(original)
    def wrapped(runner: object, *args: Any, **kwargs: Any) -> Any:
        session = signature.bind(runner, *args, **kwargs).arguments["session"]
        return step(partial(original, runner, *args, **kwargs), runner, session)

    setattr(runner_class, STEP, wrapped)
