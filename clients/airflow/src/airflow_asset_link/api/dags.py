"""explain --dag. It only reads, and needs nothing installed."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any

from airflow_asset_link.api.catalogue import CATALOGUE, SENTENCES, say
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import Survey, surveying

_MOST_ASSETS_OF_AN_ALIAS = 10


def explain_dag(dag_id: str, **options: Any) -> Row:
    """Says why a Dag is not running."""
    with surveying(["schedulers", "timeout"], options, dag_id=str(dag_id)) as survey:
        return explanation_by(survey)


def explanation_by(survey: Survey, *, at_a_glance: bool = False) -> Row:
    """At a glance, it counts only so many waiting events, and leaves the failed and lost ones to the caller."""
    blocks = SENTENCES["blocks"]
    survey.values["dialect"] = survey.session.dialect
    survey.learn(*CATALOGUE["survey"], *CATALOGUE["dag_questions"])
    survey.learn_outlook()
    assets = survey.ask("inspect/dag.assets_at_a_glance" if at_a_glance else "inspect/dag.assets")
    found = {**survey.values, **next(iter(assets), {})}
    blocked_by = [block for block in blocks if found.get(block)]
    caps = survey.ask("inspect/dag.cap")
    unprocessed = [] if at_a_glance else survey.ask("inspect/dag/fates.unprocessed")
    return {
        "dag_id": found["dag_id"],
        "blocked_by": blocked_by,
        "explanations": [say("blocks", block, found) for block in blocked_by],
        "possible": [
            {"cause": cause, "explanation": say("possibilities", cause, found)}
            for cause in SENTENCES["possibilities"]
            if found.get(f"may_be_{cause}") and cause not in blocked_by
        ],
        "unprocessed": [
            {
                "kind": row["kind"],
                "event_ids": sorted(json.loads(row["event_ids"])),
                "explanation": say("unprocessed", row["kind"], found),
            }
            for row in unprocessed
        ],
        "assets": [{name: value for name, value in row.items() if name not in blocks} for row in assets],
        "pending_partitions": survey.ask("inspect/dag.pending_partitions"),
        **({"cap": _explain_cap(**caps[0])} if caps else {}),
    }


def sum_up_wide_aliases(assets: list[Row]) -> list[Row]:
    """An alias of many assets becomes one entry, in which `assets` and `queued` are counts."""
    by_alias = defaultdict(list)
    for asset in assets:
        by_alias[asset["via"] if asset["route"] == "alias" else None].append(asset)
    wide = {via: each for via, each in by_alias.items() if via and len(each) > _MOST_ASSETS_OF_AN_ALIAS}
    return [asset for asset in assets if asset["route"] != "alias" or asset["via"] not in wide] + [
        {
            "via": via,
            "assets": len(each),
            "waiting": sum(asset["waiting"] for asset in each),
            "queued": sum(asset["queued"] for asset in each),
            "waiting_since": min(filter(None, (asset["waiting_since"] for asset in each)), default=None),
            "last_event_at": max(filter(None, (asset["last_event_at"] for asset in each)), default=None),
        }
        for via, each in wide.items()
    ]


def _explain_cap(verdict: str, **cap: Any) -> Row:
    said = [verdict, *(["wrong_tag"] if cap["wrong_tag"] else [])]
    return {**cap, "explanation": " ".join(say("caps", name, cap) for name in said)}
