"""explain --dag. It only reads, and needs nothing installed."""

from __future__ import annotations

from typing import Any

from airflow_asset_link.api.catalogue import CATALOGUE, SENTENCES, say
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import surveying

_QUESTIONS = [
    "inspect/dag/sight.tables",
    "inspect/dag.switches",
    "inspect/dag/feeding.producers",
    "inspect/dag/turn.partitions",
    "inspect/dag/turn.schedulers",
]


def explain_dag(dag_id: str, **options: Any) -> Row:
    """Says why a Dag is not running."""
    blocks = SENTENCES["blocks"]
    with surveying(["schedulers", "timeout"], options, dag_id=str(dag_id)) as survey:
        survey.values["dialect"] = survey.session.dialect
        survey.learn(*CATALOGUE["survey"], *_QUESTIONS)
        assets = survey.ask("inspect/dag.assets")
        found = {**survey.values, **next(iter(assets), {})}
        blocked_by = [block for block in blocks if found.get(block)]
        caps = survey.ask("inspect/dag.cap")
        return {
            "dag_id": dag_id,
            "blocked_by": blocked_by,
            "explanations": [say("blocks", block, found) for block in blocked_by],
            "possible": [
                {"cause": cause, "explanation": say("possibilities", cause, found)}
                for cause in SENTENCES["possibilities"]
                if found.get(f"may_be_{cause}") and cause not in blocked_by
            ],
            "assets": [{name: value for name, value in row.items() if name not in blocks} for row in assets],
            "pending_partitions": survey.ask("inspect/dag.pending_partitions"),
            **({"cap": _explain_cap(**caps[0])} if caps else {}),
        }


def _explain_cap(verdict: str, **cap: Any) -> Row:
    said = [verdict, *(["wrong_tag"] if cap["wrong_tag"] else [])]
    return {**cap, "explanation": " ".join(say("caps", name, cap) for name in said)}
