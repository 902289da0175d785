"""Checks each feature against the Airflow that it finds, and attaches it or says why not."""

import logging
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import airflow
from airflow import settings

from airflow_asset_link.compat import fingerprints, hooks, metrics
from airflow_asset_link.compat.containment import describe
from airflow_asset_link.compat.feature import Feature, Release
from airflow_asset_link.options import Options, WrongOption, is_required, mistakes

log = logging.getLogger(__name__)

# Why a feature stands aside is its gauge's value, since plain StatsD has no tags.
_CAUSES = {fingerprints.Unknown: 1, ImportError: 1, ModuleNotFoundError: 1, WrongOption: 2}
_OWN_FAULT = 3
_SECONDS_BETWEEN_GAUGES = 10


def in_scheduler(runner_class: type, *features: Feature) -> None:
    _in_job(runner_class, features, "Airflow", reporting_in="_create_dagruns_for_dags")


def in_dag_processor(runner_class: type, *features: Feature) -> None:
    # On other engines there is nothing to mend, and so no cause to warn or to refuse to start.
    if settings.engine.dialect.name == "mysql":
        _in_job(runner_class, features, "the Dag processor of Airflow", reporting_in="heartbeat_callback")


def _in_job(runner_class: type, features: tuple[Feature, ...], host: str, *, reporting_in: str) -> None:
    def report_first(method: hooks.Wrapper, *args: Any, **kwargs: Any) -> Any:
        _report(causes, wrong_options)
        return method(*args, **kwargs)

    wrong_options = len(mistakes())
    _, causes = _attach_all(runner_class, features, host)
    if hasattr(runner_class, reporting_in):
        hooks.wrap(runner_class, reporting_in, report_first)


def in_api_server(app: Any, *features: Feature) -> Any:
    next_report, wrong_options = time.monotonic(), len(mistakes())

    async def refusing_to_start(_scope: Any, receive: Any, send: Any) -> None:
        """A server takes an exception here to mean only that the app has no start-up step."""
        await receive()
        await send({"type": "lifespan.startup.failed", "message": reason})

    async def reporting(scope: Any, receive: Any, send: Any) -> None:
        nonlocal next_report
        # Airflow's metrics are ready only once the server has started.
        if scope["type"] == "http" and time.monotonic() >= next_report:
            next_report = time.monotonic() + _SECONDS_BETWEEN_GAUGES
            _report(causes, wrong_options)
        await app(scope, receive, send)

    try:
        app, causes = _attach_all(app, features, "the API server of Airflow")
    except SystemExit as refusal:
        reason = str(refusal)
        return refusing_to_start
    return reporting


def _attach_all(target: Any, features: tuple[Feature, ...], host: str) -> tuple[Any, dict[Feature, int]]:
    if metrics.stats is None:
        _stand_aside(Feature("metrics", "", "none is sent"), "Airflow has moved its Stats class")
    for mistake in mistakes():
        _refuse_if_required(mistake)
        log.error("%s. Its default applies", mistake)
    causes = dict.fromkeys(features, 0)
    for feature in features:
        try:
            options = Options.read()
            release = _recognise(feature, options.assume_release)
            target = resolve_name(feature.attach)(target, options, release)
        except Exception as error:  # noqa: BLE001 - Airflow can go on without any feature
            causes[feature] = _CAUSES.get(type(error), _OWN_FAULT)
            _stand_aside(feature, str(error) if isinstance(error, ValueError) else describe(error))
    if attached := ", ".join(feature.name for feature in features if not causes[feature]):
        log.info("Attached to %s %s in mode %s: %s", host, airflow.__version__, options.mode, attached)
    return target, causes


def _recognise(feature: Feature, assumed: str) -> Release:
    actual = fingerprints.take(Path(airflow.__file__).parent, feature.relies_on)
    return fingerprints.recognise(feature, actual, fingerprints.recorded(), airflow.__version__, assumed)


def _refuse_if_required(reason: str) -> None:
    if is_required():
        # Airflow catches every Exception of a listener.
        raise SystemExit(f"Not starting, since [asset_link] required is set: {reason}")


def _stand_aside(feature: Feature, reason: str) -> None:
    _refuse_if_required(f"for {feature.name}, {reason}")
    log.warning("Standing aside for %s, so %s: %s", feature.name, feature.instead, reason)


def _report(causes: dict[Feature, int], wrong_options: int) -> None:
    metrics.gauge("wrong_options", wrong_options)
    for feature, cause in causes.items():
        metrics.gauge(f"standing_aside.{feature.name}", cause)
        if cause and feature.gauge:
            metrics.gauge(feature.gauge, 0)
