"""Keeps requests within a vendor's rate limit."""

import threading
import time
from typing import Protocol


class Throttle(Protocol):
    def reserve(self, key: str, per_second: int) -> float:
        """Take the next free slot under `key`, and return the seconds until it. Called from any thread."""


class LocalThrottle:
    """Spaces out the requests of one process."""

    def __init__(self) -> None:
        self._next: dict[str, float] = {}
        self._lock = threading.Lock()

    def reserve(self, key: str, per_second: int) -> float:
        with self._lock:
            now = time.monotonic()
            slot = max(now, self._next.get(key, now))
            self._next[key] = slot + 1 / per_second
        return slot - now
