"""Estimates a prompt's size with no network call. It errs high, since the estimate enforces a bound."""

import json
import string

_PROSE = (string.ascii_letters + " ").encode()
_ASCII = bytes(range(128))


def estimate(part: object) -> int:
    """Letters are counted at three to a token, digits and signs at half that, other scripts by the byte."""
    text = json.dumps(part, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    thirds = len(text) + len(text.translate(None, _PROSE)) + len(text.translate(None, _ASCII))
    return thirds // 3 + 1
