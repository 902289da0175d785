"""The time by which some work must end."""

from __future__ import annotations

import math
import time

from airflow_asset_link.api.catalogue import refusal


class Deadline:
    def __init__(self, timeout_ms: int | None = None) -> None:
        """A timeout of 0 is none."""
        self._at = time.monotonic() + (timeout_ms or math.inf) / 1000

    @property
    def has_passed(self) -> bool:
        return time.monotonic() >= self._at

    @property
    def left_ms(self) -> int:
        """As a server's setting: 0 is no limit, and any other leaves the time to roll back."""
        return 0 if self._at == math.inf else max(math.ceil((self._at - time.monotonic()) * 1000), 250)

    @property
    def lock_wait_ms(self) -> int:
        """A wait for a lock gives up a little earlier, so that the error can name the cause."""
        return math.ceil(self.left_ms * 0.9)

    def check(self) -> None:
        if self.has_passed:
            raise refusal("timed_out")
