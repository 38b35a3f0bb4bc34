"""Reads JSON that anyone may have written."""

import json
from typing import Any, NoReturn, TypeVar

from pydantic import ValidationError

from agent.errors import Refused
from agent.storage import load

T = TypeVar("T")


def parse(name: str, data: bytes) -> Any:
    try:
        found = json.loads(
            data.decode(), object_pairs_hook=_object, parse_float=_inexact, parse_constant=_inexact
        )
        # An escape can spell half a character, which nothing further on could write.
        json.dumps(found, ensure_ascii=False).encode()
    except RecursionError:
        raise Refused(f"{name} is nested too deeply.") from None
    except ValueError as error:
        raise Refused(f"{name} is not JSON as a bundle has it: {str(error)[:120]}.") from None
    return found


def record(name: str, kind: type[T], found: Any) -> T:
    try:
        return load(kind, found)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
        where = ".".join(map(str, first["loc"]))[:200] or "its top"
        raise Refused(f"{name} is not as the format says, at {where}: {first['msg'][:200]}.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers differ on which of two values of a key counts, so an auditor could be shown the other."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("an object has a key twice")
    return found


def _inexact(text: str) -> NoReturn:
    raise ValueError(f"{text[:20]} is not a whole number")
