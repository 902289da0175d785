"""Finds a Dag's events for one user, by sql/inspect/pages.sql. A search reads payloads as they are shown: masked."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

from airflow.api_fastapi.core_api.datamodels.assets import AssetEventResponse

from airflow_asset_link.api.catalogue import CATALOGUE, refusal
from airflow_asset_link.api.inspection import listing
from airflow_asset_link.api.sessions import Row
from airflow_asset_link.api.survey import Survey
from airflow_asset_link.page.inputs import Change, Search
from airflow_asset_link.page.rights import HIDES_BY_ASSET, HIDES_BY_PRODUCER, Viewer

_masked = AssetEventResponse.redact_extra
_MASK = "***"

_SECONDS_FOR_A_STATEMENT = 15
_FIRST_BATCH, _LARGEST_BATCH = 100, 10_000
# The next is four times as large, and must fit in the time for a statement.
_SECONDS_FOR_A_BATCH = 3.5
# The event that takes a page's payloads past this is its last.
_MOST_CHARACTERS = 4_000_000


def sight_of(viewer: Viewer, survey: Survey) -> Row:
    """The values that sql/inspect/visibility.sql needs."""
    hidden = viewer.hidden_among(survey.ask("inspect/visibility.assets", needs_every_asset=HIDES_BY_ASSET))
    return {
        "readable_dags": json.dumps(list(viewer.readable_dags)) if HIDES_BY_PRODUCER else None,
        "hidden_assets": json.dumps(list(hidden)) if hidden else None,
    }


def page_of(viewer: Viewer, search: Search) -> Row:
    """Where it stops depends on no event that fails the masked search, or the cursor would give a secret away."""
    deadline = time.monotonic() + search.timeout_seconds
    events: list[Row] = []
    characters = 0
    with _listing(viewer, search, search.extra) as survey:
        for ids, has_more in _batches(survey, search.cursor, newest_first=search.order == "newest"):
            with closing(_selected_among(survey, ids)) as selected:
                for event, size in selected:
                    if len(events) == search.limit or characters > _MOST_CHARACTERS:
                        return {"events": events, "cursor": events[-1]["id"]}
                    events.append(event if search.extra else {k: v for k, v in event.items() if k != "extra"})
                    characters += size if search.extra else 0
            if has_more and time.monotonic() > deadline:
                reached = next(iter(survey.ask("inspect/pages.time_of_cursor", cursor=ids[-1])), {})
                return {"events": events, "cursor": ids[-1], "searched_to": reached.get("searched_to")}
    return {"events": events, "cursor": None}


def sight_for(viewer: Viewer, change: Change) -> Row:
    """What keeps a command to the events that the user may see, and would find."""
    deadline = time.monotonic() + change.timeout_seconds
    with _listing(viewer, change, False) as survey:
        sight = {name: survey.values[name] for name in CATALOGUE["of_a_user"]}
        if change.match is None:
            return sight
        matched: list[int] = []
        for ids, has_more in _batches(survey, None, newest_first=False):
            matched += (event["id"] for event, _ in _selected_among(survey, ids))
            if has_more and time.monotonic() > deadline:
                raise refusal("timed_out")
    return {**sight, "matched_ids": json.dumps(matched)}


@contextmanager
def _listing(viewer: Viewer, asked: Search | Change, with_payloads: bool) -> Iterator[Survey]:
    options = asked.model_dump(include=set(CATALOGUE["groups"]["selection"]))
    options["extra"] = with_payloads or asked.match is not None
    with listing(viewer.dag_id, options, _SECONDS_FOR_A_STATEMENT) as survey:
        survey.values.update(sight_of(viewer, survey))
        yield survey


def _batches(survey: Survey, cursor: int | None, *, newest_first: bool) -> Iterator[tuple[list[int], bool]]:
    """Ids to judge, and whether more may follow. Batches grow for as long as the caller deals with them quickly."""
    survey.values["newest_first"] = newest_first
    size = _FIRST_BATCH
    rows = [row for row in survey.ask("inspect/pages.nearest_ids", cursor=cursor) if row["has_more"]]
    while True:
        [found] = rows or survey.ask("inspect/pages.next_ids", cursor=cursor)
        ids = sorted(set(json.loads(found["ids"])) - {0}, reverse=newest_first)
        while ids:
            began, batch, ids = time.monotonic(), ids[:size], ids[size:]
            yield batch, bool(ids) or found["has_more"]
            cursor = batch[-1]
            if time.monotonic() < began + _SECONDS_FOR_A_BATCH:
                size = min(4 * size, _LARGEST_BATCH)
        if not found["has_more"]:
            return
        rows = []


def _selected_among(survey: Survey, ids: list[int]) -> Generator[tuple[Row, int], None, None]:
    """Each with the length of its payload."""
    pattern = survey.values["match"] and re.compile(survey.values["match"], re.IGNORECASE)
    for event in Survey(survey.session, {**survey.values, "event_ids": json.dumps(ids)}).stream(
        "inspect/pages.batch"
    ):
        stored = event.get("extra") or ""
        if stored:
            payload = json.loads(stored, parse_constant=str)
            event["extra"] = _masked(payload)
            if pattern and event["extra"] != payload and not any(map(pattern.search, _shown_texts(event))):
                continue
        yield event, len(stored)


def _shown_texts(event: Row) -> list[str]:
    """No match may reach across a mask."""
    return [event["asset_name"] or "", event["asset_uri"] or "", *json.dumps(event["extra"]).split(_MASK)]
