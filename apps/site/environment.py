"""Reads settings from the environment, and refuses those that cannot work. Imports no Django."""

import os
import re
from decimal import Decimal
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from agent.errors import Refused

LARGEST_NUMBER = 1_000_000_000


def text(name: str, default: str = "") -> str:
    """An empty variable counts as unset, as Compose and most shells make the two hard to tell apart."""
    return os.environ.get(name, "").strip() or default


def whole_number(name: str, default: int, *, least: int) -> int:
    given = text(name, str(default))
    if not (
        given.isascii() and given.isdigit() and len(given) < 11 and least <= int(given) <= LARGEST_NUMBER
    ):
        raise Refused(f"{name} must be a whole number from {least} to {LARGEST_NUMBER:,}, not {given!r}.")
    return int(given)


def dollars(name: str) -> Decimal | None:
    given = text(name)
    if not given:
        return None
    if not re.fullmatch(r"[0-9]{0,9}(\.[0-9]{1,6})?", given) or not Decimal(given):
        raise Refused(
            f"{name} must be US dollars above zero, such as 2.50, with at most 6 decimals, not {given!r}."
        )
    return Decimal(given)


def switch(name: str, *, default: bool) -> bool:
    given = text(name, "on" if default else "off")
    if given.lower() not in ("on", "off"):
        raise Refused(f"{name} must be on or off, not {given!r}.")
    return given.lower() == "on"


def domains(name: str) -> list[str]:
    given = text(name).lower().replace(",", " ").split()
    if not all(re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", one) for one in given):
        raise Refused(f"{name} must be domains, such as example.com,example.co.uk, not {text(name)!r}.")
    return given


def time_zone(name: str) -> str:
    return checked_time_zone(text(name, "UTC"), name)


def checked_time_zone(given: str, what: str) -> str:
    try:
        ZoneInfo(given)
    except (LookupError, ValueError, OSError):
        raise Refused(f"{what} must be a name such as UTC or Europe/London, not {given!r}.") from None
    return given


def address(name: str, *schemes: str) -> SplitResult | None:
    """A URL with one of these schemes. A refusal never repeats it, as it may hold a password."""
    if not text(name):
        return None
    try:
        url = urlsplit(text(name))
        url.port  # noqa: B018 (reading it checks it)
    except ValueError:
        raise Refused(f"{name} is not a valid URL. Percent-encode any symbols in its password.") from None
    if url.scheme not in schemes:
        raise Refused(f"{name} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}.")
    return url
