"""How a vendor says no, and whether that will pass."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from connectors.core.errors import SourceError, Unauthorised
from connectors.core.records import Record

LONGEST_WAIT = 86_400
_PASSING = (408, 429, 500, 502, 503, 504, *range(520, 530))  # the last are a CDN's, for a server that is down


class Rejected(SourceError):
    """The vendor turned the request down, and would do so again."""

    def __init__(self, message: str, status: int, code: str = "") -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Lapsed(Rejected, Unauthorised):
    """It was turned down for its credentials."""


class Passing(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, what: str, wait: float = 0, outage: bool = True) -> None:
        self.what, self.wait, self.outage = what, wait, outage


@dataclass(frozen=True)
class Complaint:
    """What a refusal says beyond its status."""

    code: str = ""
    """The vendor's own word, to branch on. It is never shown."""
    cause: str | None = None
    """The cause and the fix, in the connector's words."""
    throttled: bool = False
    wait: float = 0
    passing: bool = False
    """Whether it is a failure that may pass, whatever its status."""
    lapsed: bool = False
    """Whether the credentials are at fault, whatever its status."""
    limit: str = ""
    """The limit that was reached, in the connector's words, if it is not the usual one on the rate."""


@dataclass(frozen=True)
class Vendor:
    title: str
    per_second: float
    credential: str | None = None
    """The setting to mend when the vendor does not know the caller, if it takes one."""
    retry_header: str | None = None
    """A header in which the vendor says "true" or "false" to trying again."""
    complaint: Callable[[httpx2.Response], Complaint] = lambda refusal: Complaint()
    is_fault: Callable[[Any], bool] = lambda body: False
    """Whether a reply's JSON is a refusal, though its status is a success."""
    successes: tuple[int, ...] = (200,)
    burst: int = 0
    """Requests that may go at once after a lull. With them, `per_second` must still keep within the limit."""
    at_once: int = 8
    """Requests that may be under way at one time."""
    slower: Mapping[str, float] = field(default_factory=dict)
    """Endings of paths that have a lower rate of their own."""
    patience: float | None = None
    """Seconds to wait for a reply to begin, for a vendor that first computes it at length."""

    def failure(self, refusal: httpx2.Response, what: str, now: datetime) -> Passing | Rejected:
        status, title, said = refusal.status_code, self.title, self.complaint(refusal)
        advice = refusal.headers.get(self.retry_header) if self.retry_header else None
        if advice == "true" or ((status in _PASSING or said.throttled or said.passing) and advice != "false"):
            how = "is limiting the rate of requests" if status == 429 or said.throttled else "failed"
            how = f"has reached {said.limit}" if said.limit else how
            wait = max(0, said.wait, retry_after(refusal, now))
            return Passing(f"{how} (HTTP {status})", min(wait, LONGEST_WAIT))
        if said.cause:
            message = f"{title} refused to serve {what} (HTTP {status}). {said.cause}"
        elif status == 401 and self.credential:
            message = f"{title} did not accept this source's {self.credential} (HTTP 401). Replace it."
        elif status == 403 and self.credential:
            message = f"This {self.credential} may not read {what} at {title} (HTTP 403). Grant it that."
        elif refusal.is_redirect:
            message = (
                f"{title} redirected {what} (HTTP {status}). Redirects are not followed; check base_url."
            )
        else:
            message = f"{title} refused to serve {what} (HTTP {status})."
        lapsed = said.lapsed or (status == 401 and not said.cause)
        return (Lapsed if lapsed else Rejected)(message, status, said.code)


def body_of(refusal: httpx2.Response) -> Record:
    """Its JSON, or an empty record if it has none: a proxy's error page has any shape."""
    try:
        body = json.loads(refusal.content)
    except (ValueError, RecursionError):
        body = None
    return Record(body if isinstance(body, dict) else {}, "a refusal")


def retry_after(refusal: httpx2.Response, now: datetime) -> float:
    text = refusal.headers.get("Retry-After", "")
    try:
        wait = float(text)
    except ValueError:
        try:
            wait = (parsedate_to_datetime(text) - now).total_seconds()
        except (ValueError, TypeError, OverflowError):
            return 0
    return wait if wait > 0 else 0
