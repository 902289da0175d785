"""The one selection of a Dag's events, which sql/inspect/selection.sql defines."""

from __future__ import annotations

import re

from airflow_asset_link.api.catalogue import CATALOGUE, refusal
from airflow_asset_link.api.survey import Survey

GROUPS = ["selection", "finding"]


def resolve_selection(survey: Survey) -> None:
    """For a command that writes: turns a finding, and what only the fates can tell, into `event_ids`."""
    if survey.values["finding"]:
        _learn_events_of_finding(survey)
    if survey.values["needs_selection"]:
        survey.learn_outlook()
        survey.learn("inspect/selection.request", "inspect/selection.ids")


def _learn_events_of_finding(survey: Survey) -> None:
    values = survey.values
    named = re.fullmatch(r"(\w+)/(?:un)?certain(?:/\w+)?", values["finding"])
    kind = CATALOGUE["kinds"].get(named and named[1], {})
    mode = kind.get("only_with")
    if kind.get("counts") != "event" or (mode == "before_clean" and not values["until"]):
        raise refusal("no_finding", finding=values["finding"])
    if mode:
        values[mode] = values["until"] if mode == "before_clean" else True
    values.update(needs_catchup_dags=True, oversized=CATALOGUE["groups"]["audit"]["oversized"]["default"])
    survey.learn_catchup_dags()
    survey.learn(kind["check"])
