"""The four operations on whole columns of fractions: the same values as row by row, many times sooner."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from agent.engine.records import QUOTIENT_PLACES

STEPS = frozenset(["x", "+", "-", "*", "/", "neg", "abs"])
LIMIT = 10**38

# Arrays of Python's own integers, which have no limit. A denominator is never negative, and 0 means NULL.
Wholes = NDArray[Any]


def evaluate(steps: Sequence[str], operands: pa.ChunkedArray) -> pa.Array | None:
    """A postfix formula for each list of operands, as text. None if some value is too large."""
    columns = (_read(pc.list_element(operands, n)) for n in range(steps.count("x")))
    stack: list[tuple[Wholes, Wholes]] = []
    for step in steps:
        if step == "x":
            stack.append(next(columns))
            continue
        c, d = stack.pop()
        if step in ("neg", "abs"):
            stack.append((-c if step == "neg" else abs(c), d))
            continue
        a, b = stack.pop()
        if step == "/":
            stack.append((np.where(c < 0, -a, a) * d, np.where(d == 0, 0, b * abs(c))))
        else:
            stack.append((a * c if step == "*" else a * d + (c if step == "+" else -c) * b, b * d))
    return _written(*stack.pop())


def _read(texts: pa.ChunkedArray) -> tuple[Wholes, Wholes]:
    """Every value of a DECIMAL is written with the same number of places."""
    places = len((pc.first(texts).as_py() or "").partition(".")[2])
    digits = pc.replace_substring(texts.fill_null("0"), ".", "")
    try:
        above = digits.cast(pa.int64()).to_numpy().astype(object)
    except pa.ArrowInvalid:
        above = np.array([int(text) for text in digits.to_pylist()], object)
    below = np.full(len(texts), 10**places, object)
    below[texts.is_null().to_numpy()] = 0
    return above, below


def _written(above: Wholes, below: Wholes) -> pa.Array | None:
    """Rounded half away from zero."""
    missing = below == 0
    below = np.where(missing, 1, below)
    units = np.where(missing, 0, (abs(above) * (2 * 10**QUOTIENT_PLACES) + below) // (2 * below))
    if units.max() >= LIMIT:
        return None
    # A DECIMAL is held as the count of its smallest units, in 16 bytes.
    held = b"".join(n.to_bytes(16, "little", signed=True) for n in np.where(above < 0, -units, units))
    values = pa.Array.from_buffers(pa.decimal128(38, QUOTIENT_PLACES), len(units), [None, pa.py_buffer(held)])
    return pc.if_else(missing, None, values.cast(pa.string()))
