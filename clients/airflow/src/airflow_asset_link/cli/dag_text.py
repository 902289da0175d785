"""Lays out the answer of explain --dag, as the Node command does."""

from __future__ import annotations

from collections.abc import Iterator

from airflow_asset_link.api.catalogue import first_few
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.cli.text import _counted, _fields


def describe_dag(result: Row) -> Iterator[str]:
    dag_id, blocked_by, possible = result["dag_id"], result["blocked_by"], result["possible"]
    if blocked_by:
        yield f"{dag_id} is held back:"
    yield from (f"  {block}: {why}" for block, why in zip(blocked_by, result["explanations"]))
    if possible:
        yield f"{dag_id} may {'also ' if blocked_by else ''}be held back:"
    yield from ("  {cause}: {explanation}".format_map(each) for each in possible)
    if not blocked_by and not possible:
        yield f"Nothing in the database holds {dag_id} back."
    if result["assets"]:
        yield "Assets:"
    yield from (f"  {_describe_asset(asset)}" for asset in result["assets"])
    pending = ["{partition_key} since {since}".format_map(each) for each in result["pending_partitions"]]
    yield from _fields({"Pending": first_few(pending), "Cap": result.get("cap", {}).get("explanation")})


def _describe_asset(asset: Row) -> str:
    way = "" if asset["via"] is None else f"{asset['route']} {asset['via']}"
    if asset["name"] is None:
        return f"{way}: comes to no asset"
    facts = [
        f"{_counted(asset['waiting'], 'event')} waiting since {asset['waiting_since']}"
        if asset["waiting"]
        else "nothing waits",
        "queued" if asset["queued"] else "not queued",
        f"last event {asset['last_event_at']}" if asset["last_event_at"] else "no event yet",
        "" if asset["twin_id"] is None else f"a twin of asset {asset['twin_id']}",
    ]
    return f"{asset['name']} ({asset['uri']}{way and f', by {way}'}): {'; '.join(filter(None, facts))}"
