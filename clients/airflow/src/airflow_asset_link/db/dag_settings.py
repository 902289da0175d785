"""What only a serialized Dag says. SQL cannot read one that is compressed."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple


class DagSettings(NamedTuple):
    # None if the Dag is not serialized.
    catchup: bool | None
    # Before 3.4 every Dag is.
    is_batched: bool


def settings_in(row: Mapping[Any, Any] | None) -> DagSettings:
    """`row` is the answer to catalog.settings."""
    if row is None:
        return DagSettings(None, True)
    if not row["compressed"]:
        return DagSettings(row["written_catchup"] == "true", row["written_batching"] != "false")
    dag = json.loads(zlib.decompress(bytes.fromhex(row["compressed"])))["dag"]
    batching = dag.get("timetable", {}).get("__var", {}).get("batch_asset_events")
    return DagSettings(dag.get("catchup") is True, batching is not False)
