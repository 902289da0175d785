"""Which buttons a list of one fate gets. Each is offered only where it will work."""

from __future__ import annotations

from typing import NamedTuple

from airflow_asset_link.api.sessions import Row
from airflow_asset_link.page.rights import TO_DELIVER, TO_UNDO, TO_WITHDRAW, Right, Viewer


class Button(NamedTuple):
    label: str
    fates: tuple[str, ...]
    route: str
    options: Row
    routine: str
    right: Right


_DELIVER = Button(
    "Deliver", ("waiting", "paused", "lost"), "requeue", {}, "asset_link_requeue_events", TO_DELIVER
)
_REPLAY = Button(
    "Replay", ("failed", "processed"), "requeue", {"again": True}, "asset_link_replay", TO_DELIVER
)
_WITHDRAW = Button(
    "Withdraw", ("waiting", "paused", "lost", "failed"), "dismiss", {}, "asset_link_dismiss", TO_WITHDRAW
)
_UNDO = Button("Undo", ("dismissed",), "dismiss", {"undo": True}, "asset_link_dismiss", TO_UNDO)


def for_list(viewer: Viewer, summary: Row, fate: str) -> tuple[list[Button], list[str]]:
    """The buttons, and why others are missing."""
    is_all_queued = fate == "waiting" and "not_queued" not in summary["explanation"]["blocked_by"]
    obstacles = [
        (button, _obstacle(button, viewer, summary, fate))
        for button in (_DELIVER, _REPLAY, _WITHDRAW, _UNDO)
        if fate in button.fates and not (button is _DELIVER and is_all_queued)
    ]
    return [button for button, why in obstacles if not why], list(
        dict.fromkeys(why for _, why in obstacles if why)
    )


def _obstacle(button: Button, viewer: Viewer, summary: Row, fate: str) -> str:
    facts = summary["facts"]
    if facts["is_partitioned"] and button is _REPLAY:
        return "To run a partition again, open its run and clear it."
    if facts["is_partitioned"] and button is _DELIVER:
        return "A partitioned Dag gets such events only if they are emitted again."
    if facts["is_partitioned"] and fate == "waiting":
        return "Events cannot be taken out of a pending partition."
    if not viewer.has(button.right):
        return f"You lack the right to use {button.label}."
    if button.routine not in summary["plugin"]["routines"]:
        return f"{button.label} needs the plugin's routines."
    # Airflow's own rule looks at no replay and no dismissal, and before 3.4 at no event behind its last run.
    needs_our_rule = (
        button is _REPLAY
        or (button is _WITHDRAW and fate == "waiting")
        or (button is _DELIVER and fate == "lost" and not facts["queue_names_events"])
    )
    if needs_our_rule and not facts["is_linked_by_us"]:
        return f"{button.label} needs the plugin in the schedulers, with its default rule."
    return ""
