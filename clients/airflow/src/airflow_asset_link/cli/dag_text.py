"""Lays out the answer of explain --dag, as the Node command does."""

from __future__ import annotations

from collections.abc import Iterator

from airflow_asset_link.api.catalogue import first_few
from airflow_asset_link.api.dags import sum_up_wide_aliases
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
    if result["unprocessed"]:
        yield "Recent events that are not processed:"
    for each in result["unprocessed"]:
        yield f"  {each['kind']}: {first_few(each['event_ids'])}. {each['explanation']}"
    if result["assets"]:
        yield "Assets:"
    yield from (f"  {_describe_asset(asset)}" for asset in sum_up_wide_aliases(result["assets"]))
    pending = ["{partition_key} since {since}".format_map(each) for each in result["pending_partitions"]]
    yield from _fields({"Pending": first_few(pending), "Cap": result.get("cap", {}).get("explanation")})


def _describe_asset(asset: Row) -> str:
    waiting = f"{_counted(asset['waiting'], 'event')} waiting since {asset['waiting_since']}"
    waiting = waiting if asset["waiting"] else "nothing waits"
    last = f"last event {asset['last_event_at']}" if asset["last_event_at"] else "no event yet"
    if "assets" in asset:
        return f"alias {asset['via']} ({asset['assets']:,} assets): {waiting}; {asset['queued']:,} queued; {last}"
    way = "" if asset["via"] is None else f"{asset['route']} {asset['via']}"
    if asset["name"] is None:
        return f"{way}: comes to no asset"
    twin = "" if asset["twin_id"] is None else f"a twin of asset {asset['twin_id']}"
    facts = [waiting, "queued" if asset["queued"] else "not queued", last, twin]
    return f"{asset['name']} ({asset['uri']}{way and f', by {way}'}): {'; '.join(filter(None, facts))}"
